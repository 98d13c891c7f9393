#include "../harness/cuda.cuh"
#include "csr_product.cpp"

#include <cusparse.h>
#include <optional>

void require(cusparseStatus_t status) {
  if (status != CUSPARSE_STATUS_SUCCESS)
    bench::fail(cusparseGetErrorString(status));
}

struct Cuda : CsrProduct {
  bench::Buffer<int> gpu_start{start.size()}, gpu_column{column.size()};
  bench::Buffer<float> gpu_value{value.size()}, gpu_x{x.size()}, gpu_y{y.size()};
  std::optional<bench::Buffer<char>> scratch;
  cusparseHandle_t handle;
  cusparseSpMatDescr_t matrix;
  cusparseDnVecDescr_t input, output;

  template <class Function, class Last> cusparseStatus_t multiply(Function function, Last last) {
    float one = 1, zero = 0;
    return function(handle, CUSPARSE_OPERATION_NON_TRANSPOSE, &one, matrix, input, &zero, output,
                    CUDA_R_32F, CUSPARSE_SPMV_ALG_DEFAULT, last);
  }

  explicit Cuda(int n) : CsrProduct(n) {
    require(cusparseCreate(&handle));
    require(cusparseCreateCsr(&matrix, n, n, value.size(), gpu_start.get(), gpu_column.get(),
                              gpu_value.get(), CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I,
                              CUSPARSE_INDEX_BASE_ZERO, CUDA_R_32F));
    require(cusparseCreateDnVec(&input, n, gpu_x.get(), CUDA_R_32F));
    require(cusparseCreateDnVec(&output, n, gpu_y.get(), CUDA_R_32F));
    std::size_t needed = 0;
    require(multiply(cusparseSpMV_bufferSize, &needed));
    scratch.emplace(needed);
  }

  void run() {
    gpu_start.upload(start.data());
    gpu_column.upload(column.data());
    gpu_value.upload(value.data());
    gpu_x.upload(x.data());
    bench::time_kernels([&] { require(multiply(cusparseSpMV, scratch->get())); });
    gpu_y.download(y.data());
  }
};

BENCHMARK_MAIN(Cuda)

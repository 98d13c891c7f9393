// cuBLAS for the CUDA peers, in its default mode: float is not narrowed to TF32.
#ifndef BENCHMARKS_CUBLAS_CUH
#define BENCHMARKS_CUBLAS_CUH

#include "cuda.cuh"

#include <cublas_v2.h>

namespace bench {

inline void require(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS)
    fail(cublasGetStatusString(status));
}

inline cublasHandle_t cublas() {
  static cublasHandle_t handle;
  if (!handle)
    require(cublasCreate(&handle));
  return handle;
}

} // namespace bench

#endif

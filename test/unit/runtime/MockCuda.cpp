// A libcuda.so.1 whose kernels do nothing. The function that MOCK_CUDA_FAIL names runs out of
// memory. It aborts if it is used without a context, or if one is still current at exit.
#include "runtime/drivers/cuda/Api.h"

#include <cstdlib>
#include <cstring>
#include <string_view>
#include <tuple>

using namespace parloop::runtime::cuda;

static thread_local int Contexts;

[[gnu::destructor]] static void checkContexts() {
  if (Contexts != 0)
    std::abort();
}

template <typename Function, typename... Parameters> static Result call(Parameters... Values) {
  constexpr std::string_view Name = Function::Name;
  if (const char *Failing = std::getenv("MOCK_CUDA_FAIL"); Failing && Name == Failing)
    return ErrorOutOfMemory;
  if (Contexts == 0 && (Name.starts_with("Mem") || Name.starts_with("Stream")))
    std::abort();

  // As NVIDIA's compiler for OpenCL does.
  if constexpr (Name == "LinkAddData")
    std::srand(std::rand());

  std::tuple All(Values...);
  auto First = std::get<0>(All);
  if constexpr (Name == "CtxCreate" || Name == "CtxPushCurrent")
    ++Contexts;
  else if constexpr (Name == "CtxPopCurrent")
    --Contexts;
  else if constexpr (Name == "GetErrorString")
    *std::get<1>(All) = "out of memory";
  else if constexpr (Name == "DeviceGetCount" || Name == "FuncGetAttribute")
    *First = 1;
  else if constexpr (Name == "DeviceTotalMem")
    *First = 1 << 30;
  else if constexpr (Name == "ModuleGetFunction")
    *First = &Contexts;
  else if constexpr (Name == "MemHostAlloc")
    *First = std::calloc(std::get<1>(All), 1);
  return 0;
}

// Each symbol is an indirect function, since the list gives its parameters no names.
#define DEFINE(NAME, SYMBOL, ...)                                                                  \
  struct NAME {                                                                                    \
    static constexpr const char *Name = #NAME;                                                     \
  };                                                                                               \
  extern "C" auto resolve##NAME() -> Result (*)(__VA_ARGS__) { return call<NAME, __VA_ARGS__>; }   \
  extern "C" [[gnu::visibility("default"), gnu::ifunc("resolve" #NAME)]] Result SYMBOL(__VA_ARGS__);
PARLOOP_CUDA_FUNCTIONS(DEFINE) // NOLINT(readability-identifier-naming)

// A libcuda.so.1 whose kernels do nothing. The function that MOCK_CUDA_FAIL names runs out of
// memory, and with MOCK_CUDA_PRINT it prints each module. It aborts if it is used without a
// context, or if one is still current at exit.
#include "runtime/drivers/cuda/Api.h"

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string_view>
#include <tuple>

using namespace parloop::runtime::cuda;

static thread_local int Contexts;
static std::atomic<Address> NextAddress = 1 << 20;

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
  if constexpr (Name == "LinkAddData")
    if (std::getenv("MOCK_CUDA_PRINT"))
      std::puts(static_cast<const char *>(std::get<2>(All)));
  auto First = std::get<0>(All);
  if constexpr (Name == "CtxCreate" || Name == "CtxPushCurrent")
    ++Contexts;
  else if constexpr (Name == "CtxPopCurrent")
    --Contexts;
  else if constexpr (Name == "GetErrorString")
    *std::get<1>(All) = "out of memory";
  else if constexpr (Name == "DeviceGetCount")
    *First = 1;
  else if constexpr (Name == "FuncGetAttribute")
    *First = std::get<1>(All) == FunctionMaxThreads ? 1024 : 0;
  else if constexpr (Name == "MemAlloc")
    *First = NextAddress.fetch_add(std::get<1>(All));
  else if constexpr (Name == "DeviceTotalMem")
    *First = 1 << 30;
  else if constexpr (Name == "ModuleGetFunction")
    *First = reinterpret_cast<Handle>(NextAddress += 256); // NOLINT(performance-no-int-to-ptr)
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
PARLOOP_CUDA_FUNCTIONS(DEFINE)        // NOLINT(readability-identifier-naming)
PARLOOP_CUDA_RECENT_FUNCTIONS(DEFINE) // NOLINT(readability-identifier-naming)

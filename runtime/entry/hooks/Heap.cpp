// Lets a program allocate and free, if its allocator can run none of its code.
#include "runtime/entry/hooks/Objects.h"
#include "runtime/memory/Libraries.h"

#include <atomic>
#include <cerrno>
#include <malloc.h>
#include <new>

using namespace parloop;
using namespace parloop::runtime;

/// Whether \p Function lies in a library whose blocks malloc_usable_size knows.
static bool isInAllocator(void *Function) {
  const link_map *Library = libraryOf(Function);
  return Library && isNamed(*Library, {"libc.so", "libstdc++.so", "libc++.so", "libc++abi.so",
                                       "libjemalloc.so", "libtcmalloc", "libmimalloc.so"});
}

static bool areIntact(std::initializer_list<const char *> Names) {
  return std::ranges::all_of(Names, [](const char *Name) {
    void *Function = findSymbol(Name);
    return !Function || isInAllocator(Function);
  });
}

/// The system's functions call each other, and the program may have replaced any of them.
static const bool IsMallocIntact =
    areIntact({"malloc", "free", "calloc", "realloc", "aligned_alloc", "posix_memalign"});
static const bool IsAllocatorIntact =
    IsMallocIntact &&
    areIntact({"_Znwm", "_Znam", "_ZdlPv", "_ZdaPv", "_ZdlPvm", "_ZnwmSt11align_val_t",
               "_ZnamSt11align_val_t", "_ZdlPvSt11align_val_t", "_ZdaPvSt11align_val_t"});

bool parloop::runtime::isSystemFunction(void *Function) {
  static std::array<std::atomic<void *>, 127> Trusted;
  std::atomic<void *> &Slot = Trusted[addressOf(Function) % Trusted.size()];
  if (Function && Slot.load(std::memory_order_relaxed) == Function)
    return true;
  const link_map *Library = IsMallocIntact ? libraryOf(Function) : nullptr;
  if (!Library ||
      (!isInAllocator(Function) && !isNamed(*Library, {"libomp.so", "libgomp.so", "libiomp5.so"})))
    return false;
  Slot.store(Function, std::memory_order_relaxed);
  return true;
}

using Getter = void *(*)();

/// Those of the program's C++ library, which is not the runtime's. Null if it is linked statically.
static const auto GetNewHandler = reinterpret_cast<Getter>(findSymbol("_ZSt15get_new_handlerv"));
static const auto GetTerminate = reinterpret_cast<Getter>(findSymbol("_ZSt13get_terminatev"));

static bool mayRunNewHandler() { return !IsAllocatorIntact || !GetNewHandler || GetNewHandler(); }

bool parloop::runtime::isCxxRuntimeIntact() {
  return !mayRunNewHandler() && GetTerminate && isSystemFunction(GetTerminate());
}

void parloop_host_heap(void *Function, void *Block, std::uint64_t Why, abi::Site Where) noexcept {
  if (!IsAllocatorIntact || !isSystemFunction(Function))
    barrier(Where, because::Allocator);
  else if (Block)
    prepareForHost(rangeOf(Block, malloc_usable_size(Block)), static_cast<Intent>(Why), Where);
  countHook(Where, /*IsForShortCall=*/false);
}

static thread_local void *Allocated [[gnu::tls_model("initial-exec")]];

static void *takeAllocated() { return Allocated; }

void *parloop_host_new(void *Function, void *NoThrow, std::uint64_t Size, std::uint64_t Alignment,
                       abi::Site Where) noexcept {
  int Errno = errno;
  void *Block = nullptr;
  if (isSystemFunction(Function) && isSystemFunction(NoThrow) && !mayRunNewHandler()) {
    using Plain = void *(*)(std::size_t, const std::nothrow_t &);
    using Aligned = void *(*)(std::size_t, std::size_t, const std::nothrow_t &);
    Block = Alignment ? reinterpret_cast<Aligned>(NoThrow)(Size, Alignment, std::nothrow)
                      : reinterpret_cast<Plain>(NoThrow)(Size, std::nothrow);
  }
  errno = Errno;
  if (!Block) {
    barrier(Where, because::Allocator);
    return Function;
  }
  prepareForHost(rangeOf(Block, Size), Intent::Discard, Where);
  countHook(Where, /*IsForShortCall=*/false);
  Allocated = Block;
  return reinterpret_cast<void *>(takeAllocated);
}

// Lets a program allocate and free, if its allocator can run none of its code.
#include "runtime/entry/hooks/Hooks.h"
#include "runtime/memory/Libraries.h"

#include <atomic>
#include <cerrno>
#include <dlfcn.h>
#include <malloc.h>
#include <new>

using namespace parloop;
using namespace parloop::runtime;

/// The path of the library, if \p Function lies in one whose blocks malloc_usable_size knows.
static const char *systemLibraryOf(void *Function) {
  const link_map *Library = libraryOf(Function);
  return Library && isNamed(*Library, {"libc.so", "libstdc++.so", "libc++.so", "libc++abi.so",
                                       "libjemalloc.so", "libtcmalloc", "libmimalloc.so"})
             ? Library->l_name
             : nullptr;
}

/// The system's functions call each other, and the program may have replaced any of them. Asked at
/// load time, since dlsym waits for whichever thread is in dlopen.
static const bool IsAllocatorIntact = [] {
  bool Intact = true;
  for (const char *Name :
       {"malloc", "free", "calloc", "realloc", "aligned_alloc", "posix_memalign", "_Znwm", "_Znam",
        "_ZdlPv", "_ZdaPv", "_ZnwmSt11align_val_t", "_ZnamSt11align_val_t", "_ZdlPvSt11align_val_t",
        "_ZdaPvSt11align_val_t"})
    if (void *Function = dlsym(RTLD_DEFAULT, Name))
      Intact &= systemLibraryOf(Function) != nullptr;
  dlerror();
  return Intact;
}();

static bool isSystemAllocator(void *Function) {
  static std::array<std::atomic<void *>, 61> Trusted;
  std::atomic<void *> &Slot = Trusted[addressOf(Function) % Trusted.size()];
  if (Function && Slot.load(std::memory_order_relaxed) == Function)
    return true;
  if (!IsAllocatorIntact || !systemLibraryOf(Function))
    return false;
  Slot.store(Function, std::memory_order_relaxed);
  return true;
}

void parloop_host_heap(void *Function, void *Block, std::uint64_t Why, abi::Site Where) noexcept {
  if (!isSystemAllocator(Function))
    parloop_host_barrier(Where);
  else if (Block)
    prepareForHost(rangeOf(Block, malloc_usable_size(Block)), static_cast<Intent>(Why), Where);
}

/// Asks the program's C++ library, which is not the runtime's.
static bool mayRunNewHandler(void *New) {
  using Getter = std::new_handler (*)();
  static std::atomic<Getter> Known;
  Getter Get = Known.load(std::memory_order_relaxed);
  if (!Get) {
    // The handle is never closed, so the function stays.
    void *Library = dlopen(systemLibraryOf(New), RTLD_LAZY | RTLD_NOLOAD);
    Get = reinterpret_cast<Getter>(Library ? dlsym(Library, "_ZSt15get_new_handlerv") : nullptr);
    Known.store(Get, std::memory_order_relaxed);
  }
  return !Get || Get();
}

static thread_local void *Allocated [[gnu::tls_model("initial-exec")]];

static void *takeAllocated() { return Allocated; }

void *parloop_host_new(void *Function, void *NoThrow, std::uint64_t Size, std::uint64_t Alignment,
                       abi::Site Where) noexcept {
  int Errno = errno;
  void *Block = nullptr;
  if (isSystemAllocator(Function) && isSystemAllocator(NoThrow) && !mayRunNewHandler(Function)) {
    using Plain = void *(*)(std::size_t, const std::nothrow_t &);
    using Aligned = void *(*)(std::size_t, std::size_t, const std::nothrow_t &);
    Block = Alignment ? reinterpret_cast<Aligned>(NoThrow)(Size, Alignment, std::nothrow)
                      : reinterpret_cast<Plain>(NoThrow)(Size, std::nothrow);
  }
  errno = Errno;
  if (!Block) {
    parloop_host_barrier(Where);
    return Function;
  }
  prepareForHost(rangeOf(Block, Size), Intent::Discard, Where);
  Allocated = Block;
  return reinterpret_cast<void *>(takeAllocated);
}

// The hooks for calls and returns between files, and for the loading of those files.
#include "runtime/entry/hooks/Objects.h"
#include "runtime/memory/FollowedCode.h"
#include "runtime/memory/Handlers.h"

#include <unwind.h>

using namespace parloop;
using namespace parloop::runtime;

// NOLINTNEXTLINE(readability-identifier-naming): a C symbol.
void *parloop_recent_code[abi::RecentSize];

static void noteRecent(void *Address) {
  std::size_t Index = (addressOf(Address) >> abi::RecentShift) % abi::RecentSize;
  std::atomic_ref(parloop_recent_code[Index]).store(Address, std::memory_order_relaxed);
}

void parloop_bind(abi::Binding *Code, std::uint64_t Version) noexcept {
  if (Version != abi::Version)
    return;
  auto OffsetOf = [](const std::uint8_t *&Variable) {
    return reinterpret_cast<char *>(&Variable) - static_cast<char *>(__builtin_thread_pointer());
  };
  Code->FilterOffset = OffsetOf(parloop_filter);
  Code->TableOffset = OffsetOf(ThreadTable);
  follow(*Code);
}

void parloop_unbind(abi::Binding *Code, std::uint64_t Version) noexcept {
  if (Version != abi::Version)
    return;
  unfollow(*Code);
  for (void *&Entry : parloop_recent_code)
    std::atomic_ref(Entry).store(nullptr, std::memory_order_relaxed);
}

void *parloop_host_callee(void *Function, abi::Site Where) noexcept {
  if (const abi::Prefix *Known = prefixWith(abi::Prefix::HasCheckedForm, Function)) {
    if (Known + 1 == Function)
      noteRecent(Function);
    return static_cast<char *>(Function) + Known->CheckedForm;
  }
  if (parloop_filter && std::exchange(VettedCallee, nullptr) != Function)
    parloop_host_barrier(Where);
  return Function;
}

void parloop_host_return(void *Address, abi::Site Where) noexcept {
  if (isInFollowedFile(Address)
          ? prefixWith(abi::Prefix::Resumes, _Unwind_FindEnclosingFunction(Address)) != nullptr
          : isReturnToCallback(Address))
    noteRecent(Address);
  else
    parloop_host_barrier(Where);
}

void parloop_host_handler_installed() noexcept { ++HandlerInstallations; }

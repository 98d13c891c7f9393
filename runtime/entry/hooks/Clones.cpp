// What each checked file says about its functions as it is loaded: their checked clones, and which
// of them are harmless as signal handlers.
#include "runtime/entry/hooks/Objects.h"
#include "runtime/memory/Handlers.h"

using namespace parloop;
using namespace parloop::runtime;

static_assert(sizeof(FunctionTable::Slot) == sizeof(abi::Clone));

static constinit FunctionTable Registry;

// NOLINTNEXTLINE(readability-identifier-naming): a C symbol.
const abi::Clone *parloop_recent_clones[abi::RecentClones];

static void noteRecent(const void *Function, const void *Pair) {
  std::size_t Index = (addressOf(Function) >> abi::RecentCloneShift) % abi::RecentClones;
  std::atomic_ref(parloop_recent_clones[Index])
      .store(static_cast<const abi::Clone *>(Pair), std::memory_order_release);
}

void parloop_add_clones(const abi::Clone *Clones, std::uint64_t Count) noexcept {
  for (abi::Clone Pair : std::span(Clones, Count))
    Registry.add(Pair.Function, Pair.Checked);
}

void parloop_remove_clones(const abi::Clone *Clones, std::uint64_t Count) noexcept {
  for (abi::Clone Pair : std::span(Clones, Count)) {
    noteRecent(Pair.Function, nullptr);
    Registry.remove(Pair.Function, Pair.Checked);
  }
}

void *parloop_host_callee(void *Function, abi::Site Where) noexcept {
  if (const FunctionTable::Slot *Place = Registry.find(Function)) {
    if (void *Checked = Place->Value.load(std::memory_order_relaxed)) {
      noteRecent(Function, Place);
      return Checked;
    }
  }
  if (parloop_filter && std::exchange(VettedCallee, nullptr) != Function)
    parloop_host_barrier(Where);
  return Function;
}

// The address of the list stands for the file that vouches for these handlers.
void parloop_add_harmless_handlers(void *const *Handlers, std::uint64_t Count) noexcept {
  for (void *Handler : std::span(Handlers, Count))
    HarmlessHandlers.add(Handler, static_cast<void *>(const_cast<void **>(Handlers)));
}

void parloop_remove_harmless_handlers(void *const *Handlers, std::uint64_t Count) noexcept {
  for (void *Handler : std::span(Handlers, Count))
    HarmlessHandlers.remove(Handler, static_cast<void *>(const_cast<void **>(Handlers)));
}

void parloop_host_handler_installed() noexcept { ++HandlerInstallations; }

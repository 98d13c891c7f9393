// The registry from a function's address to its checked clone. Looking one up takes no lock.
#include "runtime/entry/hooks/Hooks.h"

#include <atomic>
#include <bit>
#include <dlfcn.h>
#include <mutex>

using namespace parloop;
using namespace parloop::runtime;

namespace {

/// A function keeps its slot for good, and loses only its clone.
struct Slot {
  std::atomic<void *> Function, Checked;
};

struct Table {
  Slot &find(void *Function) const {
    for (std::uint64_t Index = addressOf(Function) * 0x9E3779B97F4A7C15 >> 32;; ++Index) {
      void *Held = Slots[Index & Mask].Function.load(std::memory_order_acquire);
      if (Held == Function || !Held)
        return Slots[Index & Mask];
    }
  }

  void add(void *Function, void *Checked) {
    Slot &Place = find(Function);
    Used += !Place.Function;
    Place.Checked = Checked;
    Place.Function = Function;
  }

  std::uint64_t Mask = 0, Used = 0;
  Slot *Slots = nullptr;
  /// Never freed, since another thread may still be reading it.
  Table *Previous = nullptr;
};

} // namespace

static_assert(sizeof(Slot) == sizeof(abi::Clone));

// NOLINTNEXTLINE(readability-identifier-naming): a C symbol.
const abi::Clone *parloop_recent_clones[abi::RecentClones];

static void noteRecent(const void *Function, const void *Pair) {
  std::size_t Index = (addressOf(Function) >> abi::RecentCloneShift) % abi::RecentClones;
  std::atomic_ref(parloop_recent_clones[Index])
      .store(static_cast<const abi::Clone *>(Pair), std::memory_order_release);
}

static std::atomic<Table *> Registry;
static std::mutex Changing;

/// Keeps it at most a quarter full, so that a search for an unknown function ends at once.
static Table &reserve(std::uint64_t More) {
  Table *Old = Registry;
  std::uint64_t Wanted = 4 * ((Old ? Old->Used : 0) + More);
  if (Old && Wanted <= Old->Mask)
    return *Old;
  std::uint64_t Size = std::bit_ceil(2 * Wanted);
  auto *New = new Table{Size - 1, 0, new Slot[Size], Old};
  for (const Slot &S : Old ? std::span(Old->Slots, Old->Mask + 1) : std::span<Slot>())
    if (S.Checked)
      New->add(S.Function, S.Checked);
  Registry = New;
  return *New;
}

/// Otherwise another library's definition has taken the function's place, which may mean something
/// else and may outlive the clone.
static bool liveTogether(const abi::Clone &Pair) {
  dl_find_object Object;
  return _dl_find_object(Pair.Checked, &Object) == 0 &&
         ByteRange{addressOf(Object.dlfo_map_start), addressOf(Object.dlfo_map_end)}.contains(
             rangeOf(Pair.Function, 1));
}

void parloop_add_clones(const abi::Clone *Clones, std::uint64_t Count) noexcept {
  try {
    std::lock_guard Lock(Changing);
    Table &Current = reserve(Count);
    for (const abi::Clone &Pair : std::span(Clones, Count))
      if (liveTogether(Pair))
        Current.add(Pair.Function, Pair.Checked);
  } catch (const std::bad_alloc &) { // NOLINT(bugprone-empty-catch): calls are then barriers.
  }
}

/// Takes no lock, since a forked child comes here at exit; the loader already lets only one thread
/// load or unload.
void parloop_remove_clones(const abi::Clone *Clones, std::uint64_t Count) noexcept {
  for (abi::Clone Pair : std::span(Clones, Count))
    noteRecent(Pair.Function, nullptr);
  for (Table *Current = Registry; Current; Current = Current->Previous)
    for (abi::Clone Pair : std::span(Clones, Count))
      Current->find(Pair.Function).Checked.compare_exchange_strong(Pair.Checked, nullptr);
}

void *parloop_host_callee(void *Function, abi::Site Where) noexcept {
  if (const Table *Current = Registry.load(std::memory_order_acquire)) {
    const Slot &Place = Current->find(Function);
    // An empty slot may be filled for another function at any moment.
    if (Place.Function.load(std::memory_order_acquire) == Function) {
      if (void *Checked = Place.Checked.load(std::memory_order_relaxed)) {
        noteRecent(Function, &Place);
        return Checked;
      }
    }
  }
  if (parloop_filter)
    parloop_host_barrier(Where);
  return Function;
}

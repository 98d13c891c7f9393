#include "runtime/memory/FunctionTable.h"
#include "runtime/support/HostMemory.h"

#include <dlfcn.h>
#include <span>

namespace parloop::runtime {

struct FunctionTable::Slots {
  /// The slot of \p Function, or else the empty one where it would go.
  Slot &probe(void *Function) const {
    for (std::uint64_t Index = addressOf(Function) * 0x9E3779B97F4A7C15 >> 32;; ++Index) {
      Slot &Place = All[Index & (All.size() - 1)];
      void *Held = Place.Function.load(std::memory_order_acquire);
      if (Held == Function || !Held)
        return Place;
    }
  }

  void add(void *Function, void *Value) {
    Slot &Place = probe(Function);
    Used += !Place.Function;
    Place.Value = Value;
    Place.Function = Function;
  }

  std::span<Slot> All; ///< Their number is a power of two.
  /// Never freed, since another thread may still be reading it.
  Slots *Previous = nullptr;
  std::uint64_t Used = 0;
};

const FunctionTable::Slot *FunctionTable::find(void *Function) const {
  const Slots *Table = Current.load(std::memory_order_acquire);
  const Slot *Place = Table ? &Table->probe(Function) : nullptr;
  // An empty slot may be filled for another function at any moment.
  return Place && Place->Function.load(std::memory_order_acquire) == Function ? Place : nullptr;
}

/// Keeps the table at most a quarter full, so that a search for an unknown function ends at once.
FunctionTable::Slots &FunctionTable::makeRoom() {
  Slots *Old = Current;
  if (Old && 4 * Old->Used < Old->All.size())
    return *Old;
  std::size_t Size = Old ? 4 * Old->All.size() : 64;
  auto *New = new Slots{{new Slot[Size], Size}, Old};
  for (const Slot &Place : Old ? Old->All : std::span<Slot>())
    if (Place.Value)
      New->add(Place.Function, Place.Value);
  Current = New;
  return *New;
}

static bool areInOneLibrary(void *First, void *Second) {
  dl_find_object Object;
  return _dl_find_object(First, &Object) == 0 &&
         addressOf(Object.dlfo_map_start) <= addressOf(Second) &&
         addressOf(Second) < addressOf(Object.dlfo_map_end);
}

void FunctionTable::add(void *Function, void *Value) noexcept {
  if (!areInOneLibrary(Value, Function))
    return;
  try {
    std::lock_guard Lock(Adding);
    makeRoom().add(Function, Value);
  } catch (const std::bad_alloc &) { // NOLINT(bugprone-empty-catch): it then counts as unknown.
  }
}

void FunctionTable::remove(void *Function, void *Value) {
  for (Slots *Table = Current; Table; Table = Table->Previous) {
    void *Expected = Value;
    Table->probe(Function).Value.compare_exchange_strong(Expected, nullptr);
  }
}

} // namespace parloop::runtime

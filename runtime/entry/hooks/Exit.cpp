// Results that nothing can read any more need not come down when the program ends.
#include "runtime/entry/hooks/Objects.h"
#include "runtime/memory/ExitHandlers.h"
#include "runtime/memory/Libraries.h"

#include <atomic>
#include <new>

// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" [[gnu::visibility("default")]] int __cxa_atexit(void (*)(void *), void *, void *);

using namespace parloop;
using namespace parloop::runtime;

namespace {

/// An object whose destructor will run at exit.
struct Survivor {
  ByteRange Bytes;
  const Survivor *Next;
};

} // namespace

static std::atomic<const Survivor *> Survivors;
/// Some are missing from that list.
static std::atomic<bool> HasLostSurvivors;

int parloop_host_destructor(void (*Destroy)(void *), void *Object, void *Library,
                            std::uint64_t Size) noexcept {
  if (auto *New = new (std::nothrow) Survivor{rangeOf(Object, Size), Survivors})
    while (!Survivors.compare_exchange_weak(New->Next, New)) {
    }
  else
    HasLostSurvivors = true;
  return __cxa_atexit(Destroy, Object, Library);
}

void parloop_host_exit(void *Next, abi::Site Where) noexcept {
  const link_map *Library = libraryOf(Next);
  if (!residentData() || !Library || !isNamed(*Library, {"libc.so"}) || !isSystemFunction(Next) ||
      (Survivors && !isCxxRuntimeIntact()) || HasLostSurvivors)
    return;
  withLock([&](Residency &Data) {
    if (mayRunCodeAtExit())
      return;
    for (const Survivor *S = Survivors; S; S = S->Next)
      Data.claim(S->Bytes, Intent::Read, causeOf(Where, "exit"));
    Data.claim(RangeSet(Data.present()), Intent::Discard, {});
  });
}

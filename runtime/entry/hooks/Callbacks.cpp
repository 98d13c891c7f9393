// Lets a library call the program back in checked code.
#include "runtime/entry/hooks/Objects.h"
#include "runtime/memory/Libraries.h"

#include <unwind.h>

using namespace parloop;
using namespace parloop::runtime;

namespace {

struct Callback {
  void *Checked;
  abi::Site Where;
  std::uint64_t Launches;
};

} // namespace

static __thread Callback Current [[gnu::tls_model("initial-exec")]];

/// The library goes on unchecked, so whatever the callback launches must come back. Any callback's
/// arguments and result fit the registers of this signature.
static int callChecked(void *First, void *Second, void *Third) {
  Callback Own = Current;
  int Result = reinterpret_cast<decltype(&callChecked)>(Own.Checked)(First, Second, Third);
  // It may have made a call like this one itself.
  Current = Own;
  if (Residency *Data = launchedData(); Data && Data->launches() != Own.Launches)
    barrier(Own.Where, because::ProgramsCode);
  return Result;
}

bool parloop::runtime::isReturnToCallback(void *Address) {
  auto *Caller = reinterpret_cast<void *>(callChecked);
  return libraryOf(Address) == libraryOf(Caller) &&
         _Unwind_FindEnclosingFunction(Address) == Caller;
}

void *parloop_host_comparator(void *Function, abi::Site Where) noexcept {
  void *Checked = parloop_host_callee(Function, Where);
  Residency *Data = launchedData();
  if (!Data)
    return Function;
  Current = {Checked, Where, Data->launches()};
  return reinterpret_cast<void *>(callChecked);
}

/// `__release_weak` counts down, but with the last weak reference it only makes a virtual call.
void *parloop_host_release(void *Function, void *Counts, abi::Site Where) noexcept {
  constexpr std::ptrdiff_t WeakOwners = 16, OnZeroSharedWeak = 4 * sizeof(void *);
  parloop_host_object(Counts, 0, static_cast<std::uint64_t>(abi::Object::Lock), 0, Where);
  prepareForHost(rangeOf(Counts, WeakOwners + sizeof(long)), Intent::Write, Where);
  if (!launchedData() || fieldAt<long>(Counts, WeakOwners) != 0)
    return Function;
  return parloop_host_comparator(fieldAt<void *>(fieldAt<void *>(Counts, 0), OnZeroSharedWeak),
                                 Where);
}

#include "runtime/execute/gpu/Launch.h"
#include "runtime/check/Reasons.h"
#include "runtime/execute/gpu/Grid.h"
#include "runtime/execute/gpu/Inspector.h"
#include "runtime/execute/gpu/PageTable.h"
#include "runtime/support/Errors.h"

namespace parloop::runtime {

using abi::ParamKind;

/// Over all grid levels, up to the largest number there is.
static std::uint64_t totalIterations(const Loop &Marked) {
  std::uint64_t Total = 1;
  for (abi::NodeId Count : Marked.Plan.Grid)
    if (__builtin_mul_overflow(Total, std::max<std::uint64_t>(Marked.Values[Count], 1), &Total))
      return UINT64_MAX;
  return Total;
}

Launch::Launch(const Loop &Marked, Verdict &Checked, Kernels &Code, Accelerator &Target,
               Residency &Data)
    : Marked(Marked), Plan(Marked.Plan), Found(Checked.Found), Code(Code), Target(Target),
      Checked(Checked), Data(Data), Part{0, Marked.iterations()},
      Memory(Plan, Target, Data, Marked.Record.Used) {}

Argument Launch::argumentFor(abi::Param P) const {
  const Preparation &Ready = Checked.Ready;
  // A kernel needs some buffer even where it has nothing to find in it.
  auto OrAny = [&](Buffer Wanted) { return Argument{(Wanted.Size ? Wanted : *Status).Handle}; };
  switch (P.Kind) {
  case ParamKind::Scalar:
    return {Marked.Values[P.Index], abi::sizeOf(Plan.Nodes[P.Index].Ty)};
  case ParamKind::Buffer:
    return OrAny(Ready.Bases[P.Index].Memory);
  case ParamKind::Offset:
    if (Ready.Bases[P.Index].Memory.Size == 0 || Plan.Bases[P.Index].Paged)
      return {0};
    return {Marked.Values[Plan.Bases[P.Index].Address] - Ready.Bases[P.Index].Origin};
  case ParamKind::GroupCount:
    return {GroupCount, sizeof(std::uint32_t)};
  case ParamKind::FirstIteration:
    return {Part.First};
  case ParamKind::EndIteration:
    return {Part.End};
  case ParamKind::Status:
    return OrAny(*Status);
  case ParamKind::Partials:
    return OrAny(*Partials);
  case ParamKind::Windows:
    return OrAny(*Windows);
  case ParamKind::Shadow:
    return OrAny(*Shadow);
  case ParamKind::PageTable:
    return OrAny(PageTable ? *PageTable : Ready.PageTable);
  case ParamKind::PageMisses:
    return OrAny(*PageMisses);
  }
  throw Refusal{"its plan is damaged"};
}

void Launch::start(const abi::Kernel &Signature, const Kernel &Handle, const Grid &Threads,
                   Activity What) {
  std::vector<Argument> Arguments;
  Arguments.reserve(Signature.Params.size());
  for (abi::Param P : Signature.Params)
    Arguments.push_back(argumentFor(P));
  Target.launch(Handle, Threads, Arguments, Marked.Record.Used, What, Signature.Name);
}

Lease Launch::zeroed(std::uint64_t Size) {
  Lease Result = Target.Buffers.acquire(Size);
  Target.zero(*Result, Size);
  return Result;
}

Lease Launch::filled(std::span<const std::byte> Bytes) {
  Lease Result = Target.Buffers.acquire(Bytes.size());
  Target.finish();
  Target.Copies.write(*Result, 0, Bytes);
  return Result;
}

std::uint32_t Launch::readStatus() {
  StatusWords.resize(std::max(Plan.StatusWords, 1U));
  Target.finishAndRead(*Status, std::as_writable_bytes(std::span(StatusWords)));
  return static_cast<std::uint32_t>(StatusWords[0]);
}

void Launch::arrange() {
  Memory.arrange(Needed);
  Checked.Ready.Bases.assign(Plan.Bases.size(), {});
  for (std::uint32_t Base = 0; Base < Plan.Bases.size(); ++Base)
    if (const Segment *S = Memory.segmentOfBase(Base))
      Checked.Ready.Bases[Base] = {S->buffer(), S->Origin};
}

void Launch::consultInspector(Answer &Known) {
  if (Known.IsCurrent) {
    Needed = Known.Needed;
  } else {
    inspect(*this, Known.Unsteady);
    Known.Needed = Needed;
    Known.Steering = Memory.steering(Needed);
    Known.SteeringClasses = hasPagedBase(Plan) ? 0 : AllClasses;
    for (std::size_t A = 0; A < Plan.Accesses.size(); ++A)
      Known.SteeringClasses |= Plan.Accesses[A].Steering ? classesOf(Plan, A) : 0;
    Known.PageTable = {};
    PageTable = {};
  }
  try {
    arrange();
    Memory.uploadInputs({Plan, Needed});
  } catch (const Refusal &) {
    // Some padding has been unmapped since, and a new inspection would do without it.
    Known.IsCurrent = false;
    ++Data.Inspected.Version;
    throw;
  }
  // Only now is all the steering present, so that any change to it will be noticed.
  if (!std::exchange(Known.IsCurrent, true))
    ++Data.Inspected.Version;

  if (hasPagedBase(Plan) &&
      (!Known.PageTable || Known.PageTableVersion != Data.layout().version())) {
    std::vector<std::uint64_t> Table = buildPageTable(Needed.Pages, Memory);
    Known.PageTable = filled(std::as_bytes(std::span(Table)));
    Known.PageTableVersion = Data.layout().version();
  }
  Checked.Ready.PageTable = *Known.PageTable;
}

void Launch::prepare(Tuning Effort) {
  Preparation &Ready = Checked.Ready = {};
  Needed = surveyFootprints(Plan, Found, totalIterations(Marked), Data.present());
  if (!Needed.Doubt.empty() && Plan.Inspector.Name.empty())
    throw Refusal{Needed.Doubt};
  if (!Needed.Doubt.empty() || !Found.Conflicts.empty() || hasPagedBase(Plan)) {
    Ready.Inspected = Marked.valuesOf(Marked.InspectorInputs);
    std::vector<std::uint64_t> Key = Checked.Key;
    Key.insert(Key.end(), Ready.Inspected.begin(), Ready.Inspected.end());
    consultInspector(Data.Inspected.find(Plan, Key));
  } else {
    arrange();
    Memory.uploadInputs({Plan, Needed});
  }
  Ready.Tuned = Marked.valuesOf(Marked.VariantInputs);
  Checked.Schedules.choose(Plan, Marked.Values, Found, Needed, Target.Driver->Info, Code, Effort);
  if (!Plan.Exits.empty())
    Memory.takeSnapshot();
}

/// With All, its inputs are on the device, and its writes are already on record. With Part, that
/// holds but for the bytes that the host has claimed in between, which have now gone up again. A
/// probe or a source term in a time loop then costs the same however many rows the grid has.
Launch::Reuse Launch::reusePreparation(bool CallerIsChecked) {
  const Preparation &Ready = Checked.Ready;
  if (!Marked.hasValues(Marked.VariantInputs, Ready.Tuned) ||
      (!Ready.Inspected.empty() && !Marked.hasValues(Marked.InspectorInputs, Ready.Inspected)))
    return Reuse::None;
  Residency::State Now = Data.state();
  if (Ready.When == Now)
    return Reuse::All;
  std::optional<RangeSet> Lost = CallerIsChecked ? Data.lostSince(Ready.When) : std::nullopt;
  if (!Lost)
    return Reuse::None;
  try {
    Memory.uploadInputs(Ready.Moved.within(*Lost));
  } catch (const Refusal &) {
    // Some padding has been unmapped since, and a new survey will do without it.
    return Reuse::None;
  }
  // A scattered upload first fetches what lies between its pieces.
  return Data.state() == Now ? Reuse::Part : Reuse::None;
}

void Launch::commit(Reuse Reused, bool CallerIsChecked) {
  if (Reused == Reuse::All)
    return;
  // Taken first, since the loop may spoil its own inspection.
  Residency::State Before = Data.state();
  Memory.commit();
  if (!CallerIsChecked)
    Memory.writeBack();
  // Exits need a new snapshot each time.
  if (!Plan.Exits.empty())
    return;
  Checked.Ready.When = Before;
  if (Reused == Reuse::None)
    Checked.Ready.Moved = Memory.takeTraffic();
}

void Launch::combinePartials() {
  if (!Plan.Finish.Name.empty())
    start(Plan.Finish, Code.Finish, chooseFinishGrid(Target.Driver->Info, Code.Finish));
}

void Launch::makeResultBuffers(std::uint64_t Groups) {
  GroupCount = Groups;
  if (Plan.PartialWords != 0)
    Partials = Target.Buffers.acquire(sizeof(std::uint64_t) * Plan.PartialWords * Groups);
  std::uint64_t StatusSize = sizeof(std::uint64_t) * std::max(Plan.StatusWords, 1U);
  Status = Marked.ReportsStatus ? zeroed(StatusSize) : Target.Buffers.acquire(StatusSize);
}

void Launch::awaitResults() {
  if (!Marked.ReportsStatus)
    Target.finish();
  else if (std::uint32_t Stop = readStatus(); Stop != abi::Finished)
    throw Refusal{explainStop(Plan, Stop)};
}

Course Launch::run(Tuning Effort, bool CallerIsChecked) {
  Reuse Reused = reusePreparation(CallerIsChecked);
  if (Reused == Reuse::None)
    prepare(Effort);
  const Schedule &Chosen = Checked.Schedules.last();
  makeResultBuffers(Chosen.Threads.groupCount());
  Target.limitQueue();
  start(*Chosen.Signature, *Chosen.Code, Chosen.Threads);

  try {
    // A kernel that fails the first time may yet run elsewhere. Drivers for CPUs compile it as it
    // starts, when the program must be guarded from their compiler.
    if (Marked.ReportsStatus || !Code.HasRun || !Target.Driver->Info.IsGpu ||
        (!CallerIsChecked && Reused == Reuse::None)) {
      auto Undo = [&](std::string_view Reason) {
        if (Checked.Ready.Moved.writesTo(Data.stale()) || !Memory.undo())
          throw Target.lostData(Reason);
      };
      try {
        combinePartials();
        awaitResults();
      } catch (const Refusal &Refused) {
        Undo(Refused.Reason);
        throw;
      } catch (const DeviceError &Error) {
        Undo(Error.Reason);
        throw;
      }
      Code.HasRun = true;
    } else {
      Target.noteUnconfirmed();
    }

    commit(Reused, CallerIsChecked);
    Marked.storeOutputs(StatusWords, Data);
  } catch (const std::bad_alloc &) {
    throw Target.lostData("the host is out of memory");
  }
  return {Chosen.Signature->Name, Chosen.Threads};
}

} // namespace parloop::runtime

#include "runtime/Launch.h"
#include "runtime/Errors.h"
#include "runtime/Grid.h"
#include "runtime/Reasons.h"
#include "runtime/inspect/Inspector.h"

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

Launch::Launch(const Loop &Marked, const Findings &Found, const Kernels &Code, Accelerator &Target)
    : Marked(Marked), Plan(Marked.Plan), Found(Found), Code(Code), Target(Target),
      Needed(surveyFootprints(Plan, Found, totalIterations(Marked))),
      Memory(Plan, Target, Marked.Record.Used), StatusWords(std::max(Plan.StatusWords, 1U)) {}

Launch::~Launch() {
  // After a failure, work may still be queued for buffers that are about to be reused.
  try {
    finish();
  } catch (...) { // NOLINT(bugprone-empty-catch): the first failure is the one to report.
  }
}

Argument Launch::argumentFor(abi::Param P) const {
  // A kernel needs some buffer even where it has nothing to find in it.
  auto OrAny = [&](const Lease &Wanted) { return Argument{(Wanted ? *Wanted : *Status).Handle}; };
  switch (P.Kind) {
  case ParamKind::Scalar:
    return {Marked.Values[P.Index], abi::sizeOf(Plan.Nodes[P.Index].Ty)};
  case ParamKind::Buffer:
    if (const Image::Segment *S = Memory.segmentOfBase(P.Index))
      return {S->Memory.Handle};
    return OrAny(Status);
  case ParamKind::Offset:
    if (const Image::Segment *S = Memory.segmentOfBase(P.Index); S && !Plan.Bases[P.Index].Paged)
      return {Marked.Values[Plan.Bases[P.Index].Address] - S->Origin};
    return {0};
  case ParamKind::GroupCount:
    return {GroupCount, sizeof GroupCount};
  case ParamKind::Status:
    return OrAny(Status);
  case ParamKind::Partials:
    return OrAny(Partials);
  case ParamKind::Windows:
    return OrAny(Windows);
  case ParamKind::Shadow:
    return OrAny(Shadow);
  case ParamKind::PageTable:
    return OrAny(PageTable);
  case ParamKind::PageMisses:
    return OrAny(PageMisses);
  }
  throw Refusal{"its plan is damaged"};
}

void Launch::start(const abi::Kernel &Signature, const Kernel &Handle, const Grid &Threads) {
  std::vector<Argument> Arguments;
  Arguments.reserve(Signature.Params.size());
  for (abi::Param P : Signature.Params)
    Arguments.push_back(argumentFor(P));
  Queued = true;
  Target.Driver->launch(Handle, Threads, Arguments);
}

double Launch::finish() { return std::exchange(Queued, false) ? Target.Driver->finish() : 0; }

Lease Launch::zeroed(std::uint64_t Size) {
  Lease Result = Target.Buffers.acquire(Size);
  Queued = true;
  Target.Driver->zero(*Result, Size);
  return Result;
}

Lease Launch::filled(std::span<const std::byte> Bytes) {
  Lease Result = Target.Buffers.acquire(Bytes.size());
  Target.Copies.write(*Result, 0, Bytes);
  return Result;
}

std::uint32_t Launch::readStatus() {
  Target.Copies.read(*Status, std::as_writable_bytes(std::span(StatusWords)));
  return static_cast<std::uint32_t>(StatusWords[0]);
}

void Launch::run(Scheduler &Schedules, Tuning Effort) {
  if (!Needed.Doubt.empty() && Plan.Inspector.Name.empty())
    throw Refusal{Needed.Doubt};
  if (!Needed.Doubt.empty() || !Found.Conflicts.empty() || hasPagedBase(Plan))
    inspect(*this);

  Memory.arrange(Needed);
  Memory.uploadInputs(Needed);
  const Schedule &Chosen =
      Schedules.choose(Plan, Marked.Values, Found, Needed, Target.Driver->Info, Code, Effort);
  GroupCount = Chosen.Threads.groupCount();
  if (Plan.PartialWords != 0)
    Partials = Target.Buffers.acquire(sizeof(std::uint64_t) * Plan.PartialWords * GroupCount);
  Status = zeroed(sizeof(std::uint64_t) * StatusWords.size());

  start(*Chosen.Signature, *Chosen.Code, Chosen.Threads);
  if (!Plan.Finish.Name.empty())
    start(Plan.Finish, Code.Finish, chooseFinishGrid(Target.Driver->Info, Code.Finish));
  Marked.Record.Used.KernelSeconds += finish();

  if (std::ranges::count(Plan.Main.Params, ParamKind::Status, &abi::Param::Kind) != 0 ||
      !Plan.Finish.Name.empty())
    if (std::uint32_t Stop = readStatus(); Stop != abi::Finished)
      throw Refusal{explainStop(Plan, Stop)};
  Memory.writeBack();
  Marked.storeOutputs(StatusWords);
}

} // namespace parloop::runtime

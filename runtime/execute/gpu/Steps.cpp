#include "runtime/execute/gpu/Steps.h"
#include "runtime/execute/gpu/Grid.h"

namespace parloop::runtime {

using abi::ParamKind;

void Bindings::makeScratch(std::uint64_t Records, std::uint64_t Length, std::uint64_t Threads) {
  Scratch.clear();
  Scratch.reserve(Call.Plan.Scratch.size());
  // Unless a stop may be raised, the kernels only store the results there.
  bool OnlyStores = needsStatus() && !IsWatched && !Call.Plan.HasProduct;
  Status = OnlyStores ? Target.mailbox(Call.Plan.StatusWords * sizeof(std::uint64_t)) : Buffer();
  for (const abi::ScratchBuffer &Wanted : Call.Plan.Scratch) {
    std::uint64_t Size = (Wanted.Bytes == abi::None ? 0 : Call.Values[Wanted.Bytes]) +
                         Wanted.BytesPerGroup * Records;
    std::uint64_t Copies = Wanted.IsPerIteration ? Length : Wanted.IsPool ? Threads : 1;
    if (Copies == 0) {
      Scratch.emplace_back();
      continue;
    }
    Size *= Copies;
    Buffer Memory = *Scratch.emplace_back(Target.Buffers.acquire(std::max<std::uint64_t>(Size, 1)));
    bool IsStatus = Scratch.size() == abi::StatusScratch + 1;
    if (IsStatus && Status.Size != 0)
      continue;
    Status = IsStatus ? Memory : Status;
    if (Wanted.IsZeroed && needsStatus())
      Target.zero(Memory, Size);
  }
}

void Bindings::placeSpills() {
  const abi::Plan &Plan = Call.Plan;
  SpillStarts.resize(Plan.Bases.size());
  std::uint64_t Size = abi::SpillFlagBytes;
  for (const std::uint32_t &Sum : Plan.SharedSums) {
    const abi::Access &Own = Plan.Accesses[Sum];
    Buffer Memory = Bases[Own.Base].Memory;
    auto First = std::ranges::find_if(Plan.SharedSums, [&](std::uint32_t Other) {
      const abi::Access &A = Plan.Accesses[Other];
      return A.Ty == Own.Ty && Bases[A.Base].Memory.Handle == Memory.Handle;
    });
    SpillStarts[Own.Base] = &*First == &Sum ? std::exchange(Size, Size + (Memory.Size + 7) / 8 * 8)
                                            : SpillStarts[Plan.Accesses[*First].Base];
  }
  if ((*Target.Spills).Size < Size) {
    Target.Spills = {};
    Target.Spills = Target.Buffers.acquire(Size);
    Target.SpillsAreClear = false;
  }
  if (!Target.SpillsAreClear)
    Target.zero(*Target.Spills, (*Target.Spills).Size / 8 * 8);
  Target.SpillsAreClear = true;
}

std::uint64_t Bindings::offsetOf(std::uint32_t Base) const {
  if (Bases[Base].Memory.Size == 0 || Call.Plan.Bases[Base].Paged)
    return 0;
  return Call.Values[Call.Plan.Bases[Base].Address] - Bases[Base].Origin;
}

Argument Bindings::argumentFor(abi::Param P, Iterations Part) const {
  const abi::Plan &Plan = Call.Plan;
  // A kernel needs some buffer even where it has nothing to find in it.
  auto OrAny = [&](Buffer Wanted) { return Argument{(Wanted.Size ? Wanted : *Scratch[0]).Handle}; };
  switch (P.Kind) {
  case ParamKind::Scalar:
    return {Call.Values[P.Index], abi::sizeOf(Plan.Nodes[P.Index].Ty)};
  case ParamKind::Buffer:
    return OrAny(Bases[P.Index].Memory);
  case ParamKind::Offset:
    return {offsetOf(P.Index)};
  case ParamKind::Scratch:
    return {(P.Index == abi::StatusScratch ? Status : *Scratch[P.Index]).Handle};
  case ParamKind::ScratchOffset:
    return {-Part.First * Call.Values[Plan.Scratch[P.Index].Bytes]};
  case ParamKind::GroupCount:
    return {GroupCount, sizeof(std::uint32_t)};
  case ParamKind::FirstIteration:
    return {Part.First};
  case ParamKind::EndIteration:
    return {Part.End};
  case ParamKind::WindowBegin:
    return {Windows[P.Index].Begin};
  case ParamKind::WindowSize:
    return {Windows[P.Index].Size};
  case ParamKind::WindowBias:
    return {Windows[P.Index].Bias};
  case ParamKind::IsWatched:
    return {IsWatched, sizeof(std::uint32_t)};
  case ParamKind::AccessStates:
    return OrAny(AccessStates);
  case ParamKind::InspectionMask:
    return {InspectionMask};
  case ParamKind::Shadow:
    return OrAny(Shadow);
  case ParamKind::PageTable:
    return OrAny(PageTable);
  case ParamKind::PageMisses:
    return OrAny(PageMisses);
  case ParamKind::Spills:
    return {(*Target.Spills).Handle};
  case ParamKind::SpillOffset:
    return {SpillStarts[P.Index] + offsetOf(P.Index)};
  case ParamKind::BufferBegin:
    return {-offsetOf(P.Index)};
  case ParamKind::BufferEnd:
    return {Bases[P.Index].Memory.Size - offsetOf(P.Index)};
  }
  throw Refusal{"its plan is damaged"};
}

void Bindings::start(std::uint32_t Kernel, const Grid &Threads, Iterations Part, Activity What) {
  const abi::Kernel &Signature = Call.Plan.Kernels[Kernel];
  std::vector<Argument> &Arguments = Target.SpareArguments;
  Arguments.resize(Signature.Params.size());
  for (std::size_t I = 0; I < Arguments.size(); ++I)
    Arguments[I] = argumentFor(Signature.Params[I], Part);
  Target.launch(Code.Kernels[Kernel], Threads, Arguments, Call.Marked.Record.Used, What,
                Signature.Name, Expected ? &*Expected : nullptr);
}

void Bindings::readStatus() {
  Call.Status.resize(Call.Plan.StatusWords);
  Target.finishAndRead(Status, std::as_writable_bytes(std::span(Call.Status)));
}

Steps::Steps(Bindings &Arguments, const Schedule &Chosen)
    : Arguments(Arguments), Plan(Arguments.Call.Plan), Chosen(Chosen) {
  // A longer range would only send what the parts pass on further from the caches.
  constexpr std::uint64_t UsualScratchBytes = 256 << 20;
  if (std::uint64_t Bytes = Chosen.Earlier.empty() ? 0 : scratchPerIteration(Arguments.Call)) {
    std::uint64_t Room = std::min(UsualScratchBytes, roomForScratch(Arguments.Target.Driver->Info));
    std::uint64_t Count = Arguments.Call.Part.size();
    Longest = divideUp(Count, divideUp(Count, std::max<std::uint64_t>(Room / Bytes, 1)));
  }
  std::uint64_t Threads = Chosen.Iterate.PooledThreads;
  for (const Schedule &Part : Chosen.Earlier)
    Threads = std::max(Threads, Part.Iterate.PooledThreads);
  // One more record carries the results of the earlier ranges.
  Arguments.makeScratch(Chosen.Iterate.Threads.groupCount() + 1,
                        Longest == UINT64_MAX ? 0 : Longest, Threads);
  if (!Plan.SharedSums.empty())
    Arguments.placeSpills();
}

void Steps::run(Iterations Part) {
  ++Ranges;
  if (auto &Expected = Arguments.Expected; Expected && Part.size() != Arguments.Call.Part.size())
    Expected->Fusible = nullptr;
  for (; Part.size() > Longest; Part.First += Longest)
    runParts({Part.First, Part.First + Longest});
  runParts(Part);
}

void Steps::runParts(Iterations Part) {
  for (const Schedule &Next : Chosen.Earlier)
    runSteps(*Next.Strategy, Next.Iterate.gridFor(Part.size()), Part);
  Grid Threads = Chosen.Iterate.gridFor(Part.size());
  std::uint64_t Groups = Threads.groupCount();
  for (std::size_t I = 0; I < Plan.Scratch.size() && HasRecords; ++I)
    if (std::uint64_t Record = Plan.Scratch[I].BytesPerGroup)
      Arguments.Target.copy(*Arguments.Scratch[I], Groups * Record, *Arguments.Scratch[I], 0,
                            Record);
  Arguments.GroupCount = Groups + std::exchange(HasRecords, true);
  runSteps(*Chosen.Strategy, Threads, Part);
}

void Steps::runSteps(const abi::Strategy &Way, const Grid &Threads, Iterations Part) {
  Activity What = isInspector(Plan, Way) ? Activity::Inspector : Activity::Kernel;
  bool WereClear = std::exchange(Arguments.Target.SpillsAreClear, false);
  for (const abi::Step &Next : Way.Steps) {
    switch (Next.Kind) {
    case abi::StepKind::Iterate:
      Arguments.start(Next.Code, Threads, Part, What);
      break;
    case abi::StepKind::Combine:
      Arguments.start(
          Next.Code,
          chooseOneGroup(Arguments.Target.Driver->Info, Arguments.Code.Kernels[Next.Code]), Part,
          What);
      break;
    }
  }
  Arguments.Target.SpillsAreClear = WereClear;
}

std::uint32_t Steps::awaitResults() {
  if (!Arguments.needsStatus()) {
    Arguments.Target.finish();
    return abi::Finished;
  }
  Arguments.readStatus();
  return static_cast<std::uint32_t>(Arguments.Call.Status[0]);
}

} // namespace parloop::runtime

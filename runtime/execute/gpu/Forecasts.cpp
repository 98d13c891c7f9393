#include "runtime/execute/gpu/Forecasts.h"
#include "runtime/execute/Cost.h"
#include "runtime/execute/gpu/Grid.h"

#include <cmath>

namespace parloop::runtime {

/// Finds the arguments that give the range. Returns false if the kernel has state of its own.
static bool findRange(const abi::Kernel &Signature, Sweep &Into) {
  using enum abi::ParamKind;
  unsigned Found = 0;
  for (unsigned I = 0; I < Signature.Params.size(); ++I) {
    abi::ParamKind Kind = Signature.Params[I].Kind;
    if (Kind == FirstIteration || Kind == EndIteration) {
      (Kind == FirstIteration ? Into.FirstArgument : Into.EndArgument) = I;
      ++Found;
    } else if (Kind != Scalar && Kind != Buffer && Kind != Offset) {
      return false;
    }
  }
  return Found == 2;
}

/// How many iterations of the marked loop occupy a group that lies along dimension 0; or 0.
static std::uint64_t iterationsPerGroup(const Request &Call, const Schedule &Chosen) {
  const std::vector<abi::Extent> &Extents = Chosen.Strategy->Steps[0].Grid.Extents;
  if (Extents.size() > 2 || !Extents[0].HasMarked)
    return 0;
  std::uint64_t Each = std::max<std::uint64_t>(Call.Values[Extents[0].Count], 1);
  if (Extents.size() == 1)
    return divideUp(std::uint64_t{abi::MaxGroupSize} * Extents[0].Step, Each);
  // An inner level that is dependent has a single thread.
  bool FillsGroup = Chosen.Iterate.Threads.Shape[0] > 1 &&
                    Call.Values[Extents[1].Count] >= abi::MaxGroupSize / 2 * Extents[1].Step;
  return FillsGroup ? divideUp(Extents[0].Step, Each) : 0;
}

/// Joins \p New with a stripe that runs beside it, as the neighbours of a stencil do.
static void addStripe(std::vector<Stripe> &Stripes, const Stripe &New) {
  auto Beside = std::ranges::find_if(Stripes, [&](const Stripe &S) {
    return S.Stride == New.Stride && S.Writes == New.Writes && S.Hull.overlaps(New.Hull);
  });
  if (Beside == Stripes.end())
    return Stripes.push_back(New);
  std::uint64_t End = std::max(Beside->First + Beside->Width, New.First + New.Width);
  Beside->First = std::min(Beside->First, New.First);
  Beside->Width = End - Beside->First;
  Beside->Hull = Beside->Hull.hull(New.Hull);
}

std::shared_ptr<const Sweep> findSweep(const Request &Call, const Schedule &Chosen,
                                       std::span<const BasePlace> Bases) {
  // What the running groups touch must stay in the cache from one loop to the next.
  constexpr std::uint64_t MostGroupBytes = 64 << 10;
  const abi::Plan &Plan = Call.Plan;
  const abi::Step &Iterate = Chosen.Strategy->Steps[0];
  if (!Chosen.Earlier.empty() || Chosen.Strategy->Steps.size() != 1 || Call.Rows ||
      Call.Part.First != 0 || Iterate.Grid.Layout != abi::Layout::Spread ||
      !Iterate.Grid.Shape.empty())
    return nullptr;
  Sweep Made = {
      .Stripes = {}, .Count = Call.Part.End, .PerGroup = iterationsPerGroup(Call, Chosen)};
  if (Made.PerGroup == 0 || !findRange(Plan.Kernels[Iterate.Code], Made))
    return nullptr;
  // Rows that would leave much of the device idle.
  if (Iterate.Grid.Extents.size() > 1 &&
      Made.Count / Made.PerGroup < std::min<std::uint64_t>(Chosen.Iterate.Threads.groupCount(),
                                                           Chosen.Iterate.ResidentGroups) /
                                       4)
    return nullptr;

  for (std::size_t I = 0; I < Plan.Accesses.size(); ++I) {
    const abi::Access &Own = Plan.Accesses[I];
    const Footprint &Print = Call.found().Footprints[I];
    if (Print.Hull.empty())
      continue;
    if (!Print.Bounded || Print.Points.Size == 0 || Own.Kind == abi::AccessKind::Update ||
        Plan.Bases[Own.Base].IsScratch)
      return nullptr;
    std::uint64_t Shift = Bases[Own.Base].Memory.Handle - Bases[Own.Base].Origin;
    Stripe New = {.Hull = {Print.Hull.Begin + Shift, Print.Hull.End + Shift},
                  .First = Print.Points.Origin + Shift,
                  .Width = Print.Points.Size,
                  .Stride = Print.Points.Strides[0],
                  .Writes = Own.Kind != abi::AccessKind::Read};
    for (std::size_t Level = 1; Level < Plan.Grid.size(); ++Level) {
      std::uint64_t Last = std::max<std::uint64_t>(Call.Values[Plan.Grid[Level]], 1) - 1;
      std::int64_t Reach = 0;
      if (__builtin_mul_overflow(Print.Points.Strides[Level], Last, &Reach) ||
          static_cast<std::uint64_t>(std::abs(Reach)) > MostGroupBytes)
        return nullptr;
      New.First += std::min<std::int64_t>(Reach, 0);
      New.Width += std::abs(Reach);
    }
    addStripe(Made.Stripes, New);
  }
  std::uint64_t Bytes = 0;
  for (const Stripe &S : Made.Stripes)
    Bytes += S.Width + (Made.PerGroup - 1) * std::min<std::uint64_t>(std::abs(S.Stride), S.Width);
  return Bytes <= MostGroupBytes ? std::make_shared<Sweep>(std::move(Made)) : nullptr;
}

Forecast forecast(const Request &Call, const Schedule &Chosen, const DeviceInfo &Info,
                  const std::shared_ptr<const Sweep> &Fusible) {
  // A compute unit against one of the host's cores, and one of its threads, which waits for memory.
  constexpr double UnitSpeedup = 16, ThreadSlowdown = 64, SecondsPerVisit = 0.2e-9;
  const abi::NativePlan &Native = Call.Plan.Native;
  if (Native.Uneven || Native.Costs.empty())
    return {INFINITY};
  const Grid &Threads = Chosen.Iterate.Threads;
  auto ThreadCount = static_cast<double>(Threads.groupCount() * Threads.Shape[0] *
                                         Threads.Shape[1] * Threads.Shape[2]);
  double OnHost = secondsOf(Call.ticks());
  double Moving = SecondsPerVisit / Info.ComputeUnits *
                  static_cast<double>(estimateVisits(Native, Call.Values.data()));
  double Computing =
      OnHost * std::max(1 / (UnitSpeedup * Info.ComputeUnits), ThreadSlowdown / ThreadCount);
  Forecast Expected = {std::max(Moving, Computing)};
  // Fusing saves launches and traffic, and no arithmetic.
  if (Expected.isBrief() || Computing < 4 * Moving)
    Expected.Fusible = Fusible;
  return Expected;
}

} // namespace parloop::runtime

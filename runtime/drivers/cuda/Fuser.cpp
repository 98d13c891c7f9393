#include "runtime/drivers/cuda/Fuser.h"
#include "parloop/abi/Kernel.h"

#include <algorithm>
#include <utility>

namespace parloop::runtime::cuda {

static constexpr std::size_t MostLinks = 8, MostArguments = 256, MostHistories = 4096;
/// About what it takes to build a kernel, and to start one in a graph.
static constexpr double BuildSeconds = 0.02, LaunchSeconds = 1e-6;
/// A chain that gains this much each time has data whose upload took longer than a build does.
static constexpr double LargeGain = 25e-6;
/// After this long without a launch, the host is doing work of its own.
static constexpr std::chrono::microseconds Pause(100);

/// Whether an iteration of one may write a byte that another iteration of the other touches.
static bool conflict(const Stripe &A, const Stripe &B) {
  if ((!A.Writes && !B.Writes) || !A.Hull.overlaps(B.Hull))
    return false;
  std::uint64_t Span = std::max(A.First + A.Width, B.First + B.Width) - std::min(A.First, B.First);
  return A.Stride != B.Stride || Span > static_cast<std::uint64_t>(std::abs(A.Stride));
}

static bool anyPair(const Sweep &A, const Sweep &B, const auto &Test) {
  return std::ranges::any_of(A.Stripes, [&](const Stripe &X) {
    return std::ranges::any_of(B.Stripes, [&](const Stripe &Y) { return Test(X, Y); });
  });
}

static bool conflict(const Sweep &A, const Sweep &B) {
  return anyPair(A, B, [](const Stripe &X, const Stripe &Y) { return conflict(X, Y); });
}

bool Fuser::joins(const Command &Next, const Sweep &Own, bool &Shares) const {
  auto AreNear = [](std::uint64_t A, std::uint64_t B, unsigned Factor) {
    return std::max(A, B) / Factor <= std::min(A, B);
  };
  for (const Link &Earlier : Chain) {
    const Sweep &Other = *Earlier.Expected.Fusible;
    // The same loop on the same arrays begins the next step of a time loop.
    bool Repeats = Earlier.Launch.Function == Next.Function &&
                   std::ranges::equal(Own.Stripes, Other.Stripes, {}, &Stripe::Hull, &Stripe::Hull);
    if (Repeats || !AreNear(Own.Count, Other.Count, 2) ||
        !AreNear(Own.PerGroup, Other.PerGroup, 4) || conflict(Own, Other))
      return false;
    Shares |= anyPair(Own, Other, [](auto &X, auto &Y) { return X.Hull.overlaps(Y.Hull); });
  }
  return Chain.size() < MostLinks &&
         Chain.back().Past->Arguments + Next.Arguments.size() <= MostArguments;
}

bool Fuser::isBrief() const {
  return std::ranges::all_of(Chain, &Forecast::isBrief, &Link::Expected);
}

bool Fuser::hasPaused() {
  if (isBrief() || Clock::now() - LastArrival < Pause)
    return false;
  if (History &Past = *Chain.back().Past; Sent == 0)
    Past.Skips = std::exchange(Past.Penalty, std::min(4 * Past.Penalty, 1U << 16));
  return true;
}

void Fuser::add(Command Next, const Kernel &Code, const Forecast &Expected) {
  const Sweep *Own = Code.Text && Histories < MostHistories ? Expected.Fusible.get() : nullptr;
  bool Shares = false;
  if (!Chain.empty() && (hasPaused() || !Own || !joins(Next, *Own, Shares))) {
    close();
    Shares = false;
  }
  if (!Own)
    return Send(std::move(Next), Expected.isBrief());
  if (Chain.empty() && Wanted)
    build(*std::exchange(Wanted, nullptr));

  History &Shorter = Chain.empty() ? Root : *Chain.back().Past;
  auto [Entry, IsNew] = Shorter.Longer.try_emplace(Next.Function);
  History &Past = Entry->second;
  if (IsNew) {
    Past = {.Shorter = &Shorter,
            .Last = {*Code.Text, Own->FirstArgument, Own->EndArgument},
            .Arguments = Shorter.Arguments + Next.Arguments.size()};
    ++Histories;
  }
  Chain.push_back({std::move(Next), Expected, &Past, Shares});
  if (Sent != 0 || !Past.LeadsOn || Past.Skips != 0)
    sendHeld();
  Past.Skips -= Past.Skips != 0;
  if (!isBrief())
    LastArrival = Clock::now();
}

void Fuser::flush() {
  if (Chain.empty())
    return;
  hasPaused();
  close();
}

void Fuser::sendHeld() {
  std::size_t Fused = Sent == 0 ? Chain.size() : 0;
  while (Fused != 0 && !Chain[Fused - 1].Past->Fused.Handle)
    --Fused;
  if (Fused != 0)
    sendFused(std::span(Chain).first(Sent = Fused));
  for (; Sent < Chain.size(); ++Sent)
    Send(std::move(Chain[Sent].Launch), Chain[Sent].Expected.isBrief());
}

void Fuser::sendFused(std::span<const Link> Links) {
  const Kernel &Code = Links.back().Past->Fused;
  Command Whole = {Code.Handle, Code.StartsEarly, {}, {}};
  std::uint64_t Count = 0, PerGroup = 0;
  for (const Link &Next : Links) {
    Count = std::max(Count, Next.Expected.Fusible->Count);
    PerGroup = std::max(PerGroup, Next.Expected.Fusible->PerGroup);
    Whole.Arguments.insert(Whole.Arguments.end(), Next.Launch.Arguments.begin(),
                           Next.Launch.Arguments.end());
  }
  PerGroup = std::max(PerGroup, Count / INT32_MAX + 1);
  Whole.Arguments.push_back(PerGroup);
  Whole.Size.Groups[0] = (Count + PerGroup - 1) / PerGroup;
  Whole.Size.Shape[0] = abi::MaxGroupSize;
  Send(std::move(Whole), isBrief());
}

void Fuser::close() {
  sendHeld();
  double Gain = 0;
  for (const Link &Next : std::span(Chain).subspan(1))
    Gain += LaunchSeconds + (Next.Shares ? Next.Expected.Seconds / 2 : 0);
  History &Whole = *Chain.back().Past;
  Whole.Gain += Gain;
  Allowance += Gain;
  if (!Whole.WasTried && Allowance > 0 && (Gain >= LargeGain || Whole.Gain >= BuildSeconds))
    Wanted = &Whole;
  Chain.clear();
  Sent = 0;
}

void Fuser::build(History &Whole) {
  std::vector<FusedPart> Parts;
  for (const History *Past = &Whole; Past != &Root; Past = Past->Shorter)
    Parts.insert(Parts.begin(), Past->Last);
  Clock::time_point Start = Clock::now();
  Whole.WasTried = true;
  if (Kernel Built = Build(Parts); Built.MaxGroupSize == abi::MaxGroupSize)
    Whole.Fused = Built;
  Allowance -= std::chrono::duration<double>(Clock::now() - Start).count();
  for (History *Past = Whole.Shorter; Past && Whole.Fused.Handle; Past = Past->Shorter)
    Past->LeadsOn = true;
}

} // namespace parloop::runtime::cuda

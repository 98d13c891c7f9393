#include "runtime/dispatch/Shortcut.h"
#include "parloop/abi/Integers.h"
#include "parloop/abi/Launch.h"
#include "runtime/support/HostMemory.h"

#include <algorithm>
#include <map>
#include <memory>

namespace parloop::runtime {

using abi::Op;

static constexpr std::size_t MostSteps = 64, TableSize = 4096, MostProbes = 8;
static constexpr std::uint64_t WaitTicks = 20'000'000 * abi::TicksPerNanosecond;
static constexpr std::uint64_t FirstSearchTicks = 100'000 * abi::TicksPerNanosecond;
static constexpr unsigned SamplePeriod = 61;

static std::atomic<Shortcut *> Table[TableSize];

namespace {

class Slicer {
public:
  Slicer(const abi::Plan &Plan, std::vector<Shortcut::Step> &Steps) : Plan(Plan), Steps(Steps) {}

  /// With \p IsSure, the original loop computes it before anything else, so its loads are safe.
  std::uint8_t add(abi::NodeId Id, bool IsSure) {
    if (auto Found = Known.find(Id); Found != Known.end())
      return Found->second;
    const abi::Node &N = Plan.Nodes[Id];
    Failed |= abi::isFloat(N.Ty) || Steps.size() >= MostSteps;
    if (Failed)
      return 0;
    Shortcut::Step New = {.Code = N.Code,
                          .UnusedBits = static_cast<std::uint8_t>(64 - 8 * abi::sizeOf(N.Ty)),
                          .IsSigned = abi::isSigned(N.Ty),
                          .Imm = N.Imm};
    switch (N.Code) {
    case Op::Const:
    case Op::Slot:
    case Op::SlotAddress:
      break;
    case Op::Learned:
      New = {.Code = Op::Const};
      break;
    case Op::Load:
      Failed |= Plan.Cells[N.Imm].Speculative && !IsSure;
      Failed |= Plan.Cells[N.Imm].CharacterSize != 0;
      if (const abi::Node &Address = Plan.Nodes[N.A]; Address.Code == Op::SlotAddress)
        New = {Op::Slot, 0, 0, 0, New.UnusedBits, New.IsSigned, Address.Imm};
      else
        New.A = add(N.A, IsSure);
      break;
    case Op::Convert:
    case Op::Not:
      New.A = add(N.A, IsSure);
      if (N.Code == Op::Convert && New.UnusedBits == 0)
        return Known[Id] = New.A;
      break;
    case Op::Select:
    case Op::TripCount:
      New.B = add(N.B, IsSure && N.Code == Op::TripCount);
      New.A = add(N.A, IsSure && N.Code == Op::Select);
      New.C = add(N.C, false);
      break;
    default:
      New.A = add(N.A, IsSure);
      New.B = add(N.B, IsSure);
      // Comparisons need the signedness of their operands.
      New.Imm = abi::isSigned(Plan.Nodes[N.A].Ty);
    }
    Steps.push_back(New);
    Failed |= Steps.size() > MostSteps;
    return Known[Id] = Steps.size() - 1;
  }

  bool Failed = false;

private:
  const abi::Plan &Plan;
  std::vector<Shortcut::Step> &Steps;
  std::map<abi::NodeId, std::uint8_t> Known;
};

} // namespace

bool roundsDifferently(const abi::Plan &Plan) {
  // Threads add to shared elements in whatever order they come, and so do OpenMP's to a sum.
  return !Plan.OriginalIsParallel && Plan.Accuracy != abi::Accuracy::Exact &&
         std::ranges::none_of(Plan.Accesses, [](const abi::Access &A) {
           return A.Kind == abi::AccessKind::Update && abi::isFloat(A.Ty);
         });
}

std::uint64_t smallTicks(const abi::Plan &Plan) {
  constexpr std::uint64_t Least = 2000 * abi::TicksPerNanosecond, TicksOfAVisit = 8;
  const std::vector<abi::LoopCost> &Costs = Plan.Native.Costs;
  // A loop that does little but move data gains nothing from wider vectors, only from threads. One
  // that cannot go back to the original must be able to pay for a check at every launch.
  bool Streams = Costs.size() == 1 && Costs[0].Ticks <= TicksOfAVisit * Costs[0].Visits;
  return Streams || roundsDifferently(Plan) ? 4 * Least : Least;
}

Shortcut *Shortcut::add(const abi::Header &Head, const abi::Plan &Plan) {
  auto New = std::make_unique<Shortcut>();
  std::ranges::copy(Head.Id, New->Id);
  New->IsSampled = Plan.Native.Uneven && !roundsDifferently(Plan);
  New->Limit = Plan.Native.Uneven ? 0 : smallTicks(Plan);
  if (Plan.Search && !Plan.Native.Uneven)
    New->FirstLimit = FirstSearchTicks;
  New->MayAvoidWaiting = !roundsDifferently(Plan);
  Slicer Slice(Plan, New->Steps);
  for (abi::LoopCost Loop : Plan.Native.Costs) {
    Loop.Trips =
        Slice.add(Plan.Native.Arguments[Loop.Trips], New->Costs.empty() && Plan.Exits.empty());
    New->Costs.push_back(Loop);
  }
  if (Slice.Failed || New->Costs.empty() || New->Costs.size() > MostSteps)
    return nullptr;
  for (std::size_t Probe = 0; Probe < MostProbes; ++Probe) {
    Shortcut *Seen = nullptr;
    if (Table[(Head.Id[0] + Probe) % TableSize].compare_exchange_strong(Seen, New.get()))
      return New.release();
    // A forked child has its parent's.
    if (std::ranges::equal(Seen->Id, Head.Id))
      return Seen;
  }
  return nullptr;
}

template <typename T> static std::uint64_t loadAs(std::uint64_t Address) {
  T Value;
  std::memcpy(&Value, pointerTo(Address), sizeof Value);
  return Value;
}

static std::uint64_t load(std::uint64_t Address, unsigned UnusedBits) {
  return UnusedBits == 0    ? loadAs<std::uint64_t>(Address)
         : UnusedBits == 32 ? loadAs<std::uint32_t>(Address)
         : UnusedBits == 48 ? loadAs<std::uint16_t>(Address)
                            : loadAs<std::uint8_t>(Address);
}

/// The rarer operations, kept out of the way of the common ones.
[[gnu::noinline]] static std::uint64_t compute(const Shortcut::Step &S,
                                               const std::uint64_t *Values) {
  std::uint64_t A = Values[S.A], B = Values[S.B];
  auto Number = [&](std::uint64_t Bits) {
    return S.Imm ? abi::Int{static_cast<std::int64_t>(Bits)} : abi::Int{Bits};
  };
  switch (S.Code) {
  case Op::Not:
    return !A;
  case Op::Select:
    return A ? B : Values[S.C];
  case Op::Convert:
    return A;
  default:
    return abi::integerOperation(S.Code, Number(A), Number(B));
  }
}

static bool isBelow(const Shortcut &Loop, const std::uint64_t *Slots, std::uint64_t Limit) {
  std::uint64_t Values[MostSteps], *Next = Values;
  Values[0] = 0;
  for (const Shortcut::Step &S : Loop.Steps) {
    std::uint64_t Bits = S.Imm;
    if (S.Code == Op::Slot) {
      Bits = load(addressOf(Slots + S.Imm), S.UnusedBits);
    } else if (S.Code == Op::TripCount) {
      // Near enough, if the counter does not wrap; and then the original loop runs in any case.
      auto Span = static_cast<std::int64_t>(Values[S.B] - Values[S.A]);
      auto Step = static_cast<std::int32_t>(Values[S.C]);
      Bits = Step == 1 || Step == 0 ? Span : Step == -1 ? Values[S.A] - Values[S.B] : Span / Step;
    } else if (S.Code == Op::Load) {
      Bits = load(Values[S.A], S.UnusedBits);
    } else if (S.Code == Op::Add || S.Code == Op::Sub) {
      Bits = S.Code == Op::Add ? Values[S.A] + Values[S.B] : Values[S.A] - Values[S.B];
    } else if (S.Code != Op::Const) {
      Bits = S.Code == Op::SlotAddress ? addressOf(Slots + S.Imm) : compute(S, Values);
    }
    Bits <<= S.UnusedBits;
    *Next++ = S.IsSigned ? static_cast<std::int64_t>(Bits) >> S.UnusedBits : Bits >> S.UnusedBits;
  }

  std::uint64_t Passes[MostSteps], Ticks = 0;
  Passes[0] = 1;
  Next = Passes;
  for (const abi::LoopCost &Cost : Loop.Costs) {
    auto Trips = std::max<std::int64_t>(static_cast<std::int64_t>(Values[Cost.Trips]), 1);
    if (static_cast<std::uint64_t>(Trips) >= Limit)
      return false;
    *Next = Passes[Cost.Parent] * Trips;
    Ticks += std::min(*Next++, Limit) * Cost.Ticks;
    if (Ticks >= Limit)
      return false;
  }
  return true;
}

static const Shortcut *find(const char *EncodedPlan) {
  abi::Header Head = abi::readHeader(EncodedPlan);
  for (std::size_t Probe = 0; Probe < MostProbes; ++Probe) {
    const Shortcut *Loop = Table[(Head.Id[0] + Probe) % TableSize].load(std::memory_order_acquire);
    if (!Loop || (Loop->Id[0] == Head.Id[0] && Loop->Id[1] == Head.Id[1]))
      return Loop;
  }
  return nullptr;
}

bool Shortcut::exists(const char *EncodedPlan) { return find(EncodedPlan) != nullptr; }

bool Shortcut::applies(const char *EncodedPlan, const std::uint64_t *Slots, bool Busy) {
  [[gnu::tls_model("initial-exec")]] static thread_local unsigned Calls;
  const Shortcut *Loop = find(EncodedPlan);
  if (!Loop || (Loop->IsSampled && !Busy && ++Calls % SamplePeriod == 0))
    return false;
  std::uint64_t Limit = Loop->Limit.load(std::memory_order_relaxed);
  if (Loop->FirstLimit > Limit &&
      reinterpret_cast<const abi::SearchState *>(Slots)->Limit != abi::SearchState::NoLimit)
    Limit = Loop->FirstLimit;
  return isBelow(*Loop, Slots, Busy && Loop->MayAvoidWaiting ? WaitTicks : Limit);
}

} // namespace parloop::runtime

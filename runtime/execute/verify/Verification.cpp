#include "runtime/execute/verify/Verification.h"
#include "runtime/check/Reasons.h"
#include "runtime/support/Errors.h"

#include <bit>
#include <cfloat>
#include <charconv>
#include <cmath>

namespace parloop::runtime {

using abi::Type;

/// One result in this many may differ, if it is Unstable.
static constexpr std::uint64_t OutlierRarity = 100;

static std::uint64_t loadBits(std::uint64_t Address, unsigned Size) {
  std::uint64_t Bits = 0;
  copyBytes(reinterpret_cast<char *>(&Bits), pointerTo(Address), Size);
  return Bits;
}

/// Calls \p Visit with the value of the low bytes of \p Bits.
static auto withValue(Type Ty, std::uint64_t Bits, auto Visit) {
  unsigned Unused = 64 - 8 * abi::sizeOf(Ty);
  if (Ty == Type::F32)
    return Visit(std::bit_cast<float>(static_cast<std::uint32_t>(Bits)));
  if (Ty == Type::F64)
    return Visit(std::bit_cast<double>(Bits));
  return abi::isSigned(Ty) ? Visit(static_cast<std::int64_t>(Bits << Unused) >> Unused)
                           : Visit(Bits << Unused >> Unused);
}

static double numberOf(Type Ty, std::uint64_t Bits) {
  return withValue(Ty, Bits, [](auto Value) { return static_cast<double>(Value); });
}

static std::string textOf(Type Ty, std::uint64_t Bits) {
  return withValue(Ty, Bits, [](auto Value) {
    char Text[32];
    return std::string(Text, std::to_chars(Text, std::end(Text), Value).ptr);
  });
}

/// Where the loop's addresses are not known, it is taken to use an element for each iteration.
static Footprint likelyFootprint(const abi::Plan &Plan, const abi::Access &A,
                                 const Footprint &Print, std::span<const std::uint64_t> Values) {
  if (Print.Exact || Plan.Bases[A.Base].Paged)
    return Print.Exact ? Print : Footprint();
  std::uint64_t Base = Values[Plan.Bases[A.Base].Address];
  ByteRange Likely = Print.Hull.intersect(
      {Base, Base + std::min<std::uint64_t>(Values[Plan.Grid[0]], 1 << 20) * A.Size});
  Likely.End = Likely.Begin + readablePrefix(Likely);
  return {.Hull = Likely, .Run = Likely.size(), .Dimensions = {}};
}

/// Widens Scale by a sample of the floats that the loop reads, or has written.
void Verification::sampleScale(bool OfResults) {
  constexpr std::uint64_t Samples = 256;
  for (std::size_t I = 0; I < Plan.Accesses.size() && Plan.Accuracy != abi::Accuracy::Exact; ++I) {
    const abi::Access &A = Plan.Accesses[I];
    if (!abi::isFloat(A.Ty) || (A.Kind != abi::AccessKind::Read) != OfResults)
      continue;
    Footprint Print = likelyFootprint(Plan, A, Footprints[I], Values);
    for (std::uint64_t Sample = 0; Sample < Samples && Print.Run >= A.Size; ++Sample) {
      std::uint64_t Draw = abi::hashPage(Sample), Address = Print.Hull.Begin;
      Address += Draw % (Print.Run / A.Size) * A.Size;
      for (Dimension D : Print.Dimensions)
        Address += (Draw = abi::hashPage(Draw)) % D.Count * D.Stride;
      if ((!Plan.Exits.empty() || Plan.Search) && !isReadable({Address, Address + A.Size}))
        continue;
      // A marker such as FLT_MAX, or whatever lies past an array, would hide every fault.
      constexpr double Implausible = 1e18;
      if (double Size = std::fabs(numberOf(A.Ty, loadBits(Address, A.Size))); Size < Implausible)
        Scale = std::max(Scale, Size);
    }
  }
}

/// The compiler follows values through one base, but not from one base to another.
bool Verification::rereadsInexactResults() const {
  auto HullOf = [&](std::size_t A) {
    bool IsKnown = Footprints[A].Bounded && !Plan.Bases[Plan.Accesses[A].Base].Paged;
    return IsKnown ? Footprints[A].Hull : ByteRange{0, UINT64_MAX};
  };
  for (std::size_t Write = 0; Write < Plan.Accesses.size(); ++Write) {
    if (Plan.Accesses[Write].Accuracy == abi::Accuracy::Exact)
      continue;
    for (std::size_t Read = 0; Read < Plan.Accesses.size(); ++Read)
      if (Plan.Accesses[Read].Kind == abi::AccessKind::Read &&
          Plan.Accesses[Read].Base != Plan.Accesses[Write].Base &&
          HullOf(Read).overlaps(HullOf(Write)))
        return true;
  }
  return false;
}

Verification::Verification(const Request &Call)
    : Plan(Call.Plan), Values(Call.Values), Footprints(Call.found().Footprints),
      SlotsAddress(addressOf(Call.Slots)) {
  sampleScale(/*OfResults=*/false);
  // With no inputs, its terms come from counters, constants and functions such as the sine.
  Scale = Scale == 0 ? 1 : Scale;
}

void Verification::fail(const std::string &Message) const {
  throw FatalError{concat(Plan.File, ":", Plan.Line, ": error: verification failed: ", Message)};
}

static constexpr std::string_view FalsePromise = "the promise [[parloop::independent]] is false: ";

void Verification::testPromise(cpu::CpuExecutor &Processors, const std::uint64_t *Slots) {
  if (!Plan.Promised)
    return;
  Findings Doubted = checkLaunch(Plan, Values, /*TrustsPromise=*/false);
  // The promise says nothing of updates and scalars, which every launch checks.
  std::erase_if(Doubted.Conflicts, [&](const Conflict &C) {
    auto Updates = [&](std::size_t A) { return Plan.Accesses[A].Kind == abi::AccessKind::Update; };
    return C.IsCell || Updates(C.First) || Updates(C.Second);
  });
  if (Doubted.Conflicts.empty())
    return;
  if (auto Proved = std::ranges::find_if(Doubted.Conflicts, &Conflict::Proved);
      Proved != Doubted.Conflicts.end() && Plan.Exits.empty())
    fail(concat(FalsePromise, explainConflict(Plan, *Proved)));
  try {
    Raced = Processors.findRace(Plan, Values, Doubted, Slots);
  } catch (const Refusal &) {
    IsUntested = true;
  }
}

/// A sum of that many \p Terms in another order may be off by as many roundings.
bool Verification::isClose(const Pair &Both, double Terms) const {
  constexpr double Roundings = 256;
  double A = numberOf(Both.Ty, Both.Launched), B = numberOf(Both.Ty, Both.Original);
  if ((Both.Launched ^ Both.Original) << (64 - 8 * abi::sizeOf(Both.Ty)) == 0 ||
      (std::isnan(A) && std::isnan(B)))
    return true;
  if (Both.Accuracy == abi::Accuracy::Exact || std::isinf(A) || std::isinf(B))
    return false;
  double Size = std::max(std::fabs(A), std::fabs(B));
  // An integer may be the bits of a float, or if it is Unstable a float cut short.
  if (!abi::isFloat(Both.Ty))
    return std::fabs(A - B) <= 1e-6 * Size + (Both.Accuracy == abi::Accuracy::Unstable);
  double Epsilon = Both.Ty == Type::F32 || Plan.UsesFloat ? FLT_EPSILON : DBL_EPSILON;
  return std::fabs(A - B) <= Epsilon * (Roundings + Terms) * std::max(Size, Scale);
}

/// As after subtracting close values, or taking the sine of a large one: two or three digits agree.
bool Verification::isRoughlyEqual(const Pair &Both, double Terms) const {
  constexpr double FloatRoundings = 1 << 15, DoubleRoundings = 1ULL << 32;
  return isClose(
      Both, Terms + (Both.Ty == Type::F32 || Plan.UsesFloat ? FloatRoundings : DoubleRoundings));
}

static bool isSureToTouch(const Footprint &Print, std::uint64_t Address) {
  std::uint64_t Offset = Address - Print.Hull.Begin;
  for (auto D = Print.Dimensions.rbegin(); D != Print.Dimensions.rend(); ++D)
    Offset -= std::min(Offset / D->Stride, D->Count - 1) * D->Stride;
  return Print.Exact && Offset < Print.Run;
}

/// The accesses that may have written it, the likeliest first.
std::vector<std::uint32_t> Verification::writersOf(std::uint64_t Address) const {
  std::vector<std::uint32_t> Writers;
  for (std::uint32_t A = 0; A < Plan.Accesses.size(); ++A)
    if (Plan.Accesses[A].Kind != abi::AccessKind::Read &&
        Footprints[A].Hull.contains({Address, Address + 1}))
      Writers.push_back(A);
  std::ranges::sort(Writers, {}, [&](std::uint32_t A) {
    const abi::Base &Base = Plan.Bases[Plan.Accesses[A].Base];
    return std::tuple(!isSureToTouch(Footprints[A], Address),
                      Base.Paged ? UINT64_MAX : Address - Values[Base.Address], A);
  });
  return Writers;
}

std::string Verification::nameOf(std::uint32_t Access, std::uint64_t Address) const {
  const abi::Access &A = Plan.Accesses[Access];
  const abi::Base &Base = Plan.Bases[A.Base];
  if (Base.Paged) {
    char Digits[16];
    return concat(
        "'", A.Text, "' at address 0x",
        std::string_view(Digits, std::to_chars(Digits, std::end(Digits), Address, 16).ptr));
  }
  auto Offset = static_cast<std::int64_t>(Address - Values[Base.Address]);
  return concat(Base.Name, "[", Offset / static_cast<std::int64_t>(A.Size), "]");
}

/// Without its name.
Verification::Pair Verification::elementAt(const HeldResults::Piece &Within, std::uint32_t Access,
                                           std::uint64_t Address) const {
  const abi::Access &A = Plan.Accesses[Access];
  Address -= Address % A.Size;
  Pair Both = {
      {}, A.Ty, loadBits(Address, A.Size), loadBits(Address, A.Size), accuracyOf(A.Accuracy)};
  ByteRange Known = Within.Host.intersect({Address, Address + A.Size});
  copyBytes(reinterpret_cast<char *>(&Both.Launched) + (Known.Begin - Address),
            Within.New.data() + (Known.Begin - Within.Host.Begin), Known.size());
  return Both;
}

// Where the launch has changed nothing, the bytes may be another thread's, and cannot be judged.
void Verification::compare(const HeldResults::Piece &Written, double Terms, Tally &Count) const {
  std::vector<char> Host(Written.New.size());
  copyReadablePages(Host.data(), Written.Host);
  for (std::uint64_t At = 0; At < Host.size(); ++At) {
    if (Host[At] == Written.New[At] || (!Written.Old.empty() && Written.Old[At] == Written.New[At]))
      continue;
    std::uint64_t Address = Written.Host.Begin + At;
    std::vector<std::uint32_t> Writers = writersOf(Address);
    if (Writers.empty())
      continue;
    if (isSureToTouch(Footprints[Writers[0]], Address))
      std::erase_if(Writers, [&](auto A) {
        return Footprints[A].Exact && !isSureToTouch(Footprints[A], Address);
      });
    unsigned Size = Plan.Accesses[Writers[0]].Size;
    At += Size - 1 - Address % Size;
    if (std::ranges::any_of(Writers, [&](auto A) {
          return Plan.Accesses[A].MayBeUndefined || isClose(elementAt(Written, A, Address), Terms);
        }))
      continue;
    // Any of the writers may have been the last, so the least accurate sets the standard.
    Pair Both = elementAt(Written, Writers[0], Address);
    for (abi::Accuracy Looser : {abi::Accuracy::Rounded, abi::Accuracy::Unstable})
      if (std::ranges::any_of(Writers, [&](auto A) { return Plan.Accesses[A].Accuracy == Looser; }))
        Both.Accuracy = accuracyOf(Looser);
    bool IsGross = !isRoughlyEqual(Both, Terms);
    ++Count.Different;
    Count.Gross += IsGross;
    Count.Outliers += IsGross && Both.Accuracy == abi::Accuracy::Unstable;
    auto Rank = [](const Pair &P, std::uint64_t Place) {
      return std::pair(P.Accuracy != abi::Accuracy::Exact, Place);
    };
    if (!Count.First || Rank(Both, Address) < Rank(*Count.First, Count.FirstAddress)) {
      Count.FirstAddress = Address;
      Count.First = std::move(Both);
      Count.First->Name = nameOf(Writers[0], Address - Address % Size);
    }
  }
}

static bool liesInSlots(const abi::Plan &Plan, abi::NodeId Address) {
  const abi::Node &N = Plan.Nodes[Address];
  return N.Code == abi::Op::SlotAddress ||
         ((N.Code == abi::Op::Add || N.Code == abi::Op::Convert) && liesInSlots(Plan, N.A));
}

std::optional<Verification::Pair>
Verification::compareOutputs(const std::uint64_t *SlotsAfter) const {
  auto Terms = static_cast<double>(
      std::max(estimateVisits(Plan.Native, Values.data()), Values[Plan.Grid[0]]));
  std::optional<Pair> Inexact;
  for (std::size_t I = 0; I < Plan.Outputs.size(); ++I) {
    const abi::Node &Load = Plan.Nodes[Plan.Outputs[I].Load];
    std::uint64_t Address = Values[Load.A];
    unsigned Size = abi::sizeOf(Load.Ty);
    if (liesInSlots(Plan, Load.A))
      Address += addressOf(SlotsAfter) - SlotsAddress;
    else if (!isReadable({Address, Address + Size}))
      continue;
    // A cell that the launch has left alone may be another thread's.
    if (!liesInSlots(Plan, Load.A) && Plan.Cells[Load.Imm].Speculative &&
        (Results.Outputs[I] ^ Values[Plan.Outputs[I].Load]) << (64 - 8 * Size) == 0)
      continue;
    Pair Both = {concat("'", Plan.Cells[Load.Imm].Name, "'"), Load.Ty, Results.Outputs[I],
                 loadBits(Address, Size), accuracyOf(Plan.Outputs[I].Accuracy)};
    double A = numberOf(Both.Ty, Both.Launched), B = numberOf(Both.Ty, Both.Original);
    bool MayBeOutliers = Both.Accuracy == abi::Accuracy::Unstable &&
                         std::fabs(A - B) * OutlierRarity <= std::fabs(B);
    if (isRoughlyEqual(Both, Terms) || MayBeOutliers)
      continue;
    if (Both.Accuracy == abi::Accuracy::Exact)
      return Both;
    if (!Inexact)
      Inexact = std::move(Both);
  }
  return Inexact;
}

std::string Verification::describe(const Pair &Both) const {
  return concat(Both.Name, " is ", textOf(Both.Ty, Both.Launched), " on ", Device, ", and ",
                textOf(Both.Ty, Both.Original), " after the original loop");
}

std::string Verification::describeRace() const {
  const abi::Access &A = Plan.Accesses[Raced->Access];
  return concat(FalsePromise, "through '", A.Text, "' (line ", A.Line, "), several iterations use ",
                nameOf(Raced->Access, Raced->Address), " and one writes it");
}

void Verification::failIfRaced() const {
  if (Raced && Raced->IsSure)
    fail(describeRace());
}

std::string Verification::conclude(const std::uint64_t *SlotsAfter, bool IsLenient) {
  sampleScale(/*OfResults=*/true);
  Tally Count;
  unsigned Widest = 1;
  for (const abi::Access &A : Plan.Accesses)
    Widest = std::max(Widest, A.Kind == abi::AccessKind::Read ? 1 : A.Size);
  for (const HeldResults::Piece &Written : Results.Pieces)
    Count.Compared += Written.Host.size() / Widest;
  // Updates may all go to one element.
  auto Terms = static_cast<double>(estimateVisits(Plan.Native, Values.data()));
  if (std::ranges::count(Plan.Accesses, abi::AccessKind::Update, &abi::Access::Kind) == 0)
    Terms /= static_cast<double>(std::max<std::uint64_t>(Count.Compared, 1));
  for (const HeldResults::Piece &Written : Results.Pieces)
    compare(Written, Terms, Count);

  std::optional<Pair> Scalar = compareOutputs(SlotsAfter);
  bool AreArraysWrong = Count.Gross > std::min(Count.Outliers, Count.Compared / OutlierRarity);
  bool IsWrong = AreArraysWrong || Scalar;
  bool ShowsScalar = Scalar && (!AreArraysWrong || (Scalar->Accuracy == abi::Accuracy::Exact &&
                                                    Count.First->Accuracy != abi::Accuracy::Exact));
  const std::optional<Pair> &Shown = ShowsScalar ? Scalar : Count.First;
  bool Rounds = Shown && Shown->Accuracy != abi::Accuracy::Exact;
  std::string Others =
      Count.Different > 1 ? concat(" (", Count.Different, " elements differ)") : "";
  if (Shown && Raced && (IsWrong || Raced->IsSure))
    fail(concat(describe(*Shown), Others, "; ", describeRace()));
  if (IsWrong && !(IsLenient && Rounds))
    fail(concat(describe(*Shown), Others,
                Rounds ? "; if rounding explains that, use PARLOOP_VERIFY=lenient" : ""));
  if (Raced && Raced->IsSure) {
    std::string Luck;
    for (const HeldResults::Piece &Written : Results.Pieces) {
      if (!Written.Host.contains({Raced->Address, Raced->Address + 1}))
        continue;
      Pair Both = elementAt(Written, Raced->Access, Raced->Address);
      Both.Name = nameOf(Raced->Access, Raced->Address);
      Luck = "; this time " + describe(Both);
    }
    fail(describeRace() + Luck);
  }
  if (Raced)
    return concat("its results are right, but its promise is in doubt: several iterations may use ",
                  nameOf(Raced->Access, Raced->Address));
  if (Shown)
    return concat("perhaps by rounding, ", describe(*Shown), Others);
  return IsUntested ? "its results are right, but its promise could not be tested" : "";
}

} // namespace parloop::runtime

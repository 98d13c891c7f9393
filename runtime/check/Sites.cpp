#include "runtime/check/Sites.h"

#include <utility>

namespace parloop::runtime::check {

/// The end of user space with five levels of page tables.
static constexpr Int UserSpaceEnd = powerOfTwo(56);
/// Keeps the search for a shape from being quadratic in the size of the trace.
static constexpr std::size_t RememberedShapes = 64;

SiteTable::SiteTable(const abi::Plan &Plan, Constraints &Known, std::vector<Footprint> &Footprints)
    : Plan(Plan), Known(Known), Footprints(Footprints) {
  Sites.reserve(Plan.Accesses.size() + Plan.Cells.size());
  Footprints.resize(Plan.Accesses.size());
  for (std::size_t I = 0; I < Footprints.size(); ++I)
    Footprints[I].Bounded = Footprints[I].Exact = !Plan.Bases[Plan.Accesses[I].Base].Paged;
}

std::uint32_t SiteTable::findShape(const Affine &Form) {
  const ScopeState &State = Known.State;
  Domain Where = Known.domainOf(Form, std::span(State.Counters).first(State.GridDepth));
  std::size_t Oldest = Shapes.size() - std::min(Shapes.size(), RememberedShapes);
  for (std::size_t I = Shapes.size(); I-- > Oldest;) {
    const Shape &S = Shapes[I];
    if (S.Form.hasSameTerms(Form) && S.GridDepth == State.GridDepth &&
        S.Counters == State.Counters && S.Where == Where)
      return I;
  }
  Shapes.push_back({Form, Where, State.GridDepth, State.Counters, Known.range(Form)});
  return Shapes.size() - 1;
}

/// False if the span is as wide as it is because some variable may be nearly anything.
bool SiteTable::isUseful(const Shape &S) const {
  return std::ranges::none_of(S.Form, [&](const Term &T) {
    const Variable &V = Known[T.Var];
    return V.Box.count() >= V.UselessAt &&
           S.Span.count() > multiply(magnitude(T.Coefficient), V.UselessAt - 1);
  });
}

/// Whether the current scope reaches the address at every point in the box of its variables.
bool SiteTable::isExact(const Affine &Address) const {
  return Known.State.Exact &&
         std::ranges::all_of(Address, [&](const Term &T) { return Known[T.Var].IsCounter; });
}

void SiteTable::describeExactly(Footprint &Print, const Affine &Form, std::uint64_t Size) const {
  std::array<Dimension, Affine::MaxTerms> Storage;
  unsigned Count = 0;
  for (const Term &T : Form)
    if (Range Box = Known[T.Var].Box; !Box.single())
      Storage[Count++] = {static_cast<std::uint64_t>(magnitude(T.Coefficient)),
                          static_cast<std::uint64_t>(Box.count())};
  std::span Sorted(Storage.data(), Count);
  std::ranges::sort(Sorted, {}, &Dimension::Stride);

  Print.Run = Size;
  for (Dimension Next : Sorted) {
    Dimension *Last = Print.Dimensions.empty() ? nullptr : &Print.Dimensions.back();
    if (Next.Stride <= Print.Run)
      Print.Run += Next.Stride * (Next.Count - 1);
    else if (Last && Next.Stride % Last->Stride == 0 && Next.Stride / Last->Stride <= Last->Count)
      Last->Count += Next.Stride / Last->Stride * (Next.Count - 1);
    else
      Print.Dimensions.push_back(Next);
  }
}

Lattice SiteTable::findLattice(Affine Form, Int Offset, std::uint64_t Size, bool IsExact) const {
  Lattice Found;
  for (unsigned Level = 0; Level < Known.State.GridDepth; ++Level) {
    VarId Counter = Known.State.Counters[Level];
    Found.Strides[Level] = Form.coefficient(Counter);
    Form = Form.plus(Affine::variable(Counter), -Int(Found.Strides[Level])).value_or(Form);
    if (Form.coefficient(Counter) != 0)
      return {};
  }
  Range Rest = Known.boxRange(Form);
  if (!Rest.finite() || Rest.count() > UserSpaceEnd || Offset + Rest.Lo < 0)
    return {};
  Found.Origin = static_cast<std::uint64_t>(Offset + Rest.Lo);
  Found.Size = static_cast<std::uint64_t>(Rest.count()) - 1 + Size;
  if (Footprint Inner; IsExact) {
    describeExactly(Inner, Form, Size);
    Found.IsFull = Inner.Dimensions.empty();
  }
  return Found;
}

void SiteTable::addAccess(std::uint32_t Index, Affine Address) {
  const abi::Access &Access = Plan.Accesses[Index];
  auto Counters = std::span(Known.State.Counters).first(Known.State.GridDepth);
  auto IsOther = [&](const Term &T) { return std::ranges::count(Counters, T.Var) == 0; };
  bool IsScratch = Plan.Bases[Access.Base].IsScratch;
  bool IsUnknown = Plan.Bases[Access.Base].Paged ||
                   Counters.size() + std::ranges::count_if(Address, IsOther) > Domain::MaxVars;
  Int Offset = std::exchange(Address.Constant, 0);
  std::uint32_t ShapeIndex = findShape(IsUnknown ? Affine() : Address);
  if (Known.State.Dead)
    return;

  Range Span = Shapes[ShapeIndex].Span;
  Offset -= (Span.Lo + Offset) >> 64 << 64;
  Range Bytes = {Offset, Offset + Access.Size - 1}, Reach = Span + Bytes;
  bool Anywhere = IsUnknown || !Span.finite() || Reach.Hi >= UINT64_MAX;
  if (Anywhere) {
    ShapeIndex = findShape(Affine());
    Bytes = {0, UINT64_MAX};
    Reach = {0, UINT64_MAX - 1};
  }

  Footprint &Print = Footprints[Index];
  Print.Hull = {static_cast<std::uint64_t>(Reach.Lo), static_cast<std::uint64_t>(Reach.Hi + 1)};
  Print.GridStrides = Known.slopeOf(Address);
  Print.Bounded = Reach.Hi < UserSpaceEnd && isUseful(Shapes[ShapeIndex]);
  Print.Exact = Print.Bounded && isExact(Address);
  if (Print.Exact)
    describeExactly(Print, Address, Access.Size);
  // A GPU may fuse a loop that has no inner loop but its grid levels.
  if (Print.Bounded && (Plan.Native.MayStage || Plan.Native.Costs.size() <= Plan.Grid.size()))
    Print.Points = findLattice(Address, Offset, Access.Size, Print.Exact);

  Sites.push_back(
      {.Bytes = Bytes,
       .ShapeIndex = ShapeIndex,
       .Index = Index,
       .Base = IsScratch                                ? Access.Base
               : Access.Kind == abi::AccessKind::Update ? Access.Family
                                                        : 0,
       .Kind = Access.Kind,
       .IsScratch = IsScratch,
       .Understood = Print.Bounded && Known.State.Understood && !Known.isOpaque(Address)});
}

void SiteTable::addTwins(std::span<const std::uint32_t> Accesses, Affine Address) {
  auto IsExact = [&](std::uint32_t Index) { return Footprints[Index].Exact; };
  if (Known.State.Dead || !isExact(Address) || std::ranges::all_of(Accesses, IsExact))
    return;
  std::uint64_t Size = Plan.Accesses[Accesses[0]].Size;
  Int Offset = std::exchange(Address.Constant, 0);
  Range Span = Known.boxRange(Address);
  Offset -= (Span.Lo + Offset) >> 64 << 64;
  Range Reach = Span + Range{Offset, Offset + Size - 1};
  if (!Span.finite() || Reach.Hi >= UserSpaceEnd)
    return;
  auto All = std::make_shared<Footprint>();
  All->Bounded = All->Exact = true;
  All->Hull = {static_cast<std::uint64_t>(Reach.Lo), static_cast<std::uint64_t>(Reach.Hi + 1)};
  describeExactly(*All, Address, Size);
  All->Members.assign(Accesses.begin(), Accesses.end());
  for (std::uint32_t Index : Accesses)
    Footprints[Index].Twins = All;
}

void SiteTable::addCell(abi::NodeId Load, Range Bytes, bool Written) {
  Sites.push_back({.Bytes = Bytes,
                   .ShapeIndex = findShape(Affine()),
                   .Index = Load,
                   .Kind = Written ? abi::AccessKind::Write : abi::AccessKind::Read,
                   .IsCell = true,
                   .Understood = true});
}

} // namespace parloop::runtime::check

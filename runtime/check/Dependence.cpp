// Chooses the pairs of sites to test, without trying them all.
//
// Sites of one shape and kind form a group, which is tested as one wide access. Only where that
// fails is it halved, so an unrolled body costs little more than a single statement.
#include "runtime/check/Dependence.h"
#include "runtime/check/Overlap.h"

#include <tuple>

namespace parloop::runtime::check {

using abi::AccessKind;

namespace {

using Run = std::span<const Site>;

struct Group {
  Run Members; ///< In order of address.
  Range Reach;
};

class PairSearch {
public:
  PairSearch(SiteTable &Table, const Constraints &Known, Solver &Engine);

  /// Lists the conflicts of the marked loop. Returns false if it ended at a proved one.
  bool listConflicts(bool Promised, std::vector<Conflict> &Conflicts);
  /// \p IsExcused says whether to pass over two accesses that may overlap.
  IndependentLevels findIndependentLevels(unsigned Levels, auto IsExcused);
  bool isIndependent(unsigned Level, unsigned EqualLevels, auto &IsExcused);

private:
  // These stop, and return false, as soon as a callback returns false.
  bool forEachNearbyPair(auto Visit) const;
  bool forEachOverlap(Run A, Run B, Pairing Pairs, auto &Visit);

  const SiteTable &Table;
  const Constraints &Known;
  Solver &Engine;
  std::vector<Group> Groups; ///< In order of reach.
};

} // namespace

PairSearch::PairSearch(SiteTable &Table, const Constraints &Known, Solver &Engine)
    : Table(Table), Known(Known), Engine(Engine) {
  auto Class = [](const Site &S) {
    return std::tuple(S.ShapeIndex, S.IsCell, S.Kind, S.IsScratch, S.Base);
  };
  std::ranges::sort(Table.Sites, {},
                    [&](const Site &S) { return std::tuple(Class(S), S.Bytes.Lo, S.Index); });
  Groups.reserve(Table.Sites.size());
  for (const Site &S : Table.Sites) {
    Range Reach = Table.Shapes[S.ShapeIndex].Span + S.Bytes;
    Group *Last = Groups.empty() ? nullptr : &Groups.back();
    if (Last && Class(Last->Members[0]) == Class(S) && Last->Reach.overlaps(Reach))
      *Last = {Run(Last->Members.data(), &S + 1), Last->Reach.hull(Reach)};
    else
      Groups.push_back({Run(&S, 1), Reach});
  }
  std::ranges::sort(Groups, {},
                    [](const Group &G) { return std::pair(G.Reach.Lo, G.Members.data()); });
}

/// Visits the pairs of groups whose reaches overlap and of which at least one writes.
bool PairSearch::forEachNearbyPair(auto Visit) const {
  for (auto A = Groups.begin(); A != Groups.end(); ++A)
    for (auto B = A; B != Groups.end() && B->Reach.Lo <= A->Reach.Hi; ++B)
      if (A->Members[0].Kind != AccessKind::Read || B->Members[0].Kind != AccessKind::Read)
        if (!Visit(A->Members, B->Members))
          return false;
  return true;
}

static Range bytesOf(Run Sites) {
  Range Bytes = Sites[0].Bytes;
  for (const Site &S : Sites)
    Bytes = Bytes.hull(S.Bytes);
  return Bytes;
}

static bool areAlike(Run Sites) {
  return std::ranges::all_of(Sites, [&](const Site &S) { return S.Bytes == Sites[0].Bytes; });
}

/// Visits the pairs of sites that may overlap. The runs are either the same or disjoint.
bool PairSearch::forEachOverlap(Run A, Run B, Pairing Pairs, auto &Visit) {
  Answer Found = overlap({Table.Shapes[A[0].ShapeIndex], bytesOf(A)},
                         {Table.Shapes[B[0].ShapeIndex], bytesOf(B)}, Pairs, Known, Engine);
  if (Found == Answer::No)
    return true;

  bool Same = A.data() == B.data(), SplitA = !areAlike(A), SplitB = !areAlike(B);
  if (!SplitA && !SplitB) {
    for (std::size_t I = 0; I < A.size(); ++I)
      for (const Site &Other : B.subspan(Same ? I : 0))
        if (!Visit(A[I], Other, Found))
          return false;
    return true;
  }

  if (!SplitA || (SplitB && B.size() > A.size()))
    std::swap(A, B);
  Run Low = A.first(A.size() / 2), High = A.subspan(A.size() / 2);
  if (Same)
    return forEachOverlap(Low, Low, Pairs, Visit) && forEachOverlap(Low, High, Pairs, Visit) &&
           forEachOverlap(High, High, Pairs, Visit);
  return forEachOverlap(Low, B, Pairs, Visit) && forEachOverlap(High, B, Pairs, Visit);
}

/// A cell or an update may not overlap another site even within one iteration.
static bool isExclusive(const Site &S) { return S.IsCell || S.Kind == AccessKind::Update; }

bool PairSearch::listConflicts(bool Promised, std::vector<Conflict> &Conflicts) {
  auto Report = [&](const Site &A, const Site &B, Answer Found) {
    bool Proved = Found == Answer::Yes && A.Understood && B.Understood;
    bool Swap = std::pair(B.IsCell, B.Index) < std::pair(A.IsCell, A.Index);
    if (!Promised || Proved || isExclusive(A) || isExclusive(B))
      Conflicts.push_back(
          {Swap ? B.Index : A.Index, Swap ? A.Index : B.Index, A.IsCell || B.IsCell, Proved});
    return !Proved;
  };
  return forEachNearbyPair([&](Run A, Run B) {
    auto Commutes = [](const Site &S) { return S.Kind == AccessKind::Update || S.IsScratch; };
    bool Commute = Commutes(A[0]) && Commutes(B[0]) && A[0].Base == B[0].Base;
    if (Commute || (A[0].IsCell && B[0].IsCell))
      return true;
    Pairing Pairs;
    if (!isExclusive(A[0]) && !isExclusive(B[0]))
      Pairs.Differing = 0;
    return forEachOverlap(A, B, Pairs, Report);
  });
}

bool PairSearch::isIndependent(unsigned Level, unsigned EqualLevels, auto &IsExcused) {
  // Every thread of the level would repeat a write that lies outside it.
  if (std::ranges::any_of(Table.Sites, [&](const Site &S) {
        return !S.IsCell && S.Kind != AccessKind::Read &&
               Table.Shapes[S.ShapeIndex].GridDepth <= Level;
      }))
    return false;
  auto Stop = [&](const Site &A, const Site &B, Answer) { return IsExcused(A.Index, B.Index); };
  return forEachNearbyPair([&](Run A, Run B) {
    // If one of these overlaps anything, the marked loop does not run in parallel either.
    return isExclusive(A[0]) || isExclusive(B[0]) ||
           forEachOverlap(A, B, {EqualLevels, Level}, Stop);
  });
}

IndependentLevels PairSearch::findIndependentLevels(unsigned Levels, auto IsExcused) {
  IndependentLevels Independent = {true};
  // Threads do not wait for each other between the iterations of a level that stays sequential,
  // so the levels inside it cannot count on its counter being equal.
  unsigned EqualLevels = 1;
  for (unsigned Level = 1; Level < Levels; ++Level) {
    Independent[Level] = isIndependent(Level, EqualLevels, IsExcused);
    if (Independent[Level] && EqualLevels == Level)
      ++EqualLevels;
  }
  return Independent;
}

bool areIndependent(unsigned Given, unsigned Levels, SiteTable &Table, const Constraints &Known,
                    Solver &Engine) {
  PairSearch Search(Table, Known, Engine);
  auto Never = [](std::uint32_t, std::uint32_t) { return false; };
  for (unsigned Level = Given; Level < Levels; ++Level)
    if (!Search.isIndependent(Level, Level, Never))
      return false;
  return true;
}

void findDependences(const abi::Plan &Plan, bool Promised, SiteTable &Table,
                     const Constraints &Known, Solver &Engine, Findings &Result) {
  PairSearch Search(Table, Known, Engine);
  Result.Independent = Result.IndependentIfApart = {true};
  if (!Search.listConflicts(Promised, Result.Conflicts))
    return;
  Result.Independent = Result.IndependentIfApart =
      Search.findIndependentLevels(Plan.Grid.size(), [&](std::uint32_t A, std::uint32_t B) {
        bool IsDoubt = Plan.Accesses[A].IsIndirect || Plan.Accesses[B].IsIndirect;
        if (IsDoubt)
          Result.InnerDoubts.push_back({A, B});
        return IsDoubt;
      });
  if (!Result.InnerDoubts.empty())
    Result.Independent =
        Search.findIndependentLevels(Plan.Grid.size(), [](auto, auto) { return false; });
}

} // namespace parloop::runtime::check

#include "compiler/plugin/Wording.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace parloop {

static std::string quotedList(ArrayRef<std::string> Names) {
  SmallSetVector<StringRef, 8> Distinct(Names.begin(), Names.end());
  return "'" + join(Distinct, "', '") + "'";
}

static std::string describe(const Reduction &R) {
  std::string Key = "'" + R.Variables.front()->Name + "'";
  if (R.Is == Reduction::Kind::Fold)
    return infoOf(R.Combine).Noun.str() + " into " + Key;
  if (R.Is == Reduction::Kind::Last)
    return "last value of " + Key;
  std::vector<std::string> Others;
  for (const Var *V : drop_begin(R.Variables))
    Others.push_back(V->Name);
  return (isLess(R.Beats) ? "minimum into " : "maximum into ") + Key +
         (Others.empty() ? "" : " with " + quotedList(Others));
}

static std::vector<std::string> basesWith(const abi::Plan &Plan, abi::AccessKind Kind) {
  std::vector<std::string> Names;
  for (const abi::Access &A : Plan.Accesses)
    if (A.Kind == Kind)
      Names.push_back(Plan.Bases[A.Base].Name);
  return Names;
}

static std::string describeChecks(const CompiledLoop &Compiled) {
  const abi::Plan &Plan = Compiled.Plan;
  std::string Text = "checked at launch: the number of iterations";
  if (Plan.Promised)
    return Text + "; independence is promised";
  return Text + (Compiled.Proved ? "" : "; that no iteration touches what another writes");
}

static StringRef clauseFor(OrderedLoop::Reason Why) {
  using enum OrderedLoop::Reason;
  switch (Why) {
  case NotCounted:
    return "its number of iterations is not known when it starts";
  case Short:
    return "it is short enough to unroll";
  case LengthFromData:
    return "its length depends on data";
  case CarriesVariable:
    return "its iterations pass a variable on";
  case SharesElements:
    return "its iterations may touch the same elements";
  case SharesBody:
    return "the code around it would have to be repeated";
  }
  llvm_unreachable("not a reason");
}

static void describeThreads(const LoopIR &IR, const gpu::Report &Gpu, Message &M) {
  auto Over = [](ArrayRef<std::string> Counters) {
    return "over '" + Counters.front() + "'" +
           (Counters.size() == 1
                ? ""
                : ", and over the inner " + quotedList(Counters.slice(1)) + " where independent");
  };
  if (Gpu.Nests.empty())
    M.Notes.push_back({{}, "threads: " + Over(IR.Counters)});
  DenseSet<uint64_t> Said;
  for (const auto &[Number, Own] : enumerate(Gpu.Nests)) {
    std::string Part =
        Gpu.Nests.size() == 1 ? "" : " for part " + utostr(Number + 1) + " of the body";
    M.Notes.push_back({{}, "threads" + Part + ": " + Over(Own.Counters)});
    for (const auto &[Where, Name, Why] : Own.Ordered)
      if (Where && Said.insert(Where.Begin).second)
        M.Notes.push_back({Where, "this loop" + (Name.empty() ? "" : " over '" + Name + "'") +
                                      " gets no threads of its own: " + clauseFor(Why).str()});
  }
}

Message wordExplanation(const LoopIR &IR, const CompiledLoop &Compiled) {
  const abi::Plan &Plan = Compiled.Plan;
  Message M = {Compiled.Proved ? "loop runs in parallel: its iterations are independent"
                               : "loop runs in parallel, guarded by checks at each launch",
               {}};
  auto Add = [&](const Twine &Text) { M.Notes.push_back({{}, Text.str()}); };
  auto AddList = [&](StringRef Heading, ArrayRef<std::string> Names) {
    if (!Names.empty())
      Add(Heading + ": " + quotedList(Names));
  };
  describeThreads(IR, Compiled.Gpu, M);
  if (!Compiled.Gpu.Techniques.empty())
    Add("tuned, where the launch allows, with 32-bit indices, unaliased arrays, " +
        join(SmallSetVector<StringRef, 8>(from_range, Compiled.Gpu.Techniques), ", "));
  if (Plan.Search)
    Add("a search: it runs in growing ranges, and the original loop takes over at the first match");
  // A search's own comes last.
  if (auto Own = ArrayRef(IR.Reductions).drop_back(Plan.Search.MatchWord != 0); !Own.empty())
    Add("reductions: " + join(map_range(Own, describe), "; "));
  std::vector<std::string> Updated = basesWith(Plan, abi::AccessKind::Update);
  std::vector<std::string> Written = basesWith(Plan, abi::AccessKind::Write);
  append_range(Written, Updated);
  erase_if(Updated, [&](const std::string &Name) { return is_contained(IR.Privatized, Name); });
  AddList("updated atomically", Updated);
  AddList("private to each iteration", IR.Privatized);
  AddList("read, so copied to the device", basesWith(Plan, abi::AccessKind::Read));
  AddList("written, so copied back", Written);
  Add(describeChecks(Compiled));
  std::vector<std::string> Indirect;
  for (const abi::Access &A : Plan.Accesses)
    if (A.IsIndirect)
      Indirect.push_back(Plan.Bases[A.Base].Name);
  AddList("addresses checked as it runs", Indirect);
  if (!Plan.Exits.empty())
    Add((Plan.Search ? "the original loop takes over where "
                     : "the original loop runs instead if ") +
        join(SmallSetVector<StringRef, 8>(Plan.Exits.begin(), Plan.Exits.end()), ", or "));
  return M;
}

} // namespace parloop

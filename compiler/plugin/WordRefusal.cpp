#include "compiler/plugin/Wording.h"

#include "compiler/analysis/Idioms.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace parloop {
namespace {

/// In each part, `{0}` is the subject of the refusal.
struct Template {
  std::string Cause;
  const char *AtFirst;
  const char *Hint;
};

} // namespace

static Template templateFor(Reason Why) {
  switch (Why) {
  case Reason::InputOutput:
    return {"it does input or output through '{0}'", "the call is here",
            "store the values in an array, and print or read them in a loop of their own"};
  case Reason::Allocation:
    return {"memory that it allocates outlives the iteration", "it is kept here",
            "size containers before the loop, or declare them inside it"};
  case Reason::Deallocation:
    return {"it frees or resizes memory from outside the iteration", "that happens here",
            "size containers before the loop, and free memory after it"};
  case Reason::OpaqueCall:
    return {"it calls '{0}', whose body is not visible", "the call is here",
            "compile the file that defines '{0}' with parloop too, and link it as an object or a "
            "static library"};
  case Reason::IndirectCall:
    return {"it makes a call through {0}", "no target that it may have here has a visible body",
            "compile the files that define its targets with parloop too"};
  case Reason::Recursion:
    return {"'{0}' is recursive", "it calls itself here", "write '{0}' with a loop"};
  case Reason::VolatileOrAtomic:
    return {"it makes {0}, whose order matters", "the access is here",
            "use a plain variable, or only add to the atomic and leave its old value unused"};
  case Reason::UnsupportedType:
    return {"devices have no type '{0}'", "it is used here",
            "use integers, 'float' or 'double' inside the loop"};
  case Reason::UnsupportedConstruct:
    return {"a device cannot run {0}", "it is used here", "move it out of the loop"};
  case Reason::AddressEscapes:
    return {"it keeps the address of the local variable '{0}'", "the address is stored here",
            "copy the value rather than point to it"};
  case Reason::AlwaysExits:
    return {"{0} in every iteration", "that happens here", "remove the attribute"};
  case Reason::LeavesEarly:
  case Reason::NotCounted:
    return {
        "its number of iterations is not known when it starts", "",
        "compare an integer or a pointer with a fixed bound, as in 'for (i = a; i < b; i += c)'"};
  case Reason::IrregularStep:
    return {"the step of '{0}' changes as it runs", "'{0}' is changed here",
            "count with a fixed step, and compute '{0}' from the counter"};
  case Reason::ChangingBound:
    return {"it may change '{0}', on which its bound depends", "'{0}' is used here",
            "work out the bound before the loop, and keep it in a constant"};
  case Reason::CarriedVariable:
    return {"its iterations depend on each other through '{0}'", "one iteration writes '{0}' here",
            "declare '{0}' inside the loop, or make it a plain sum, product, minimum or maximum "
            "that is read only after the loop"};
  case Reason::CarriedElement:
    return {"its iterations depend on each other through '{0}'", "",
            "if you meant the values from before the loop, read from a copy of '{0}'"};
  case Reason::SharedElement:
    return {"every iteration writes the same element of '{0}'", "it is written here",
            "give each iteration its own element, or declare the array inside the loop"};
  case Reason::StrictOrder:
    return {"strict-fp forbids reordering the arithmetic on '{0}'", "it is accumulated here",
            "store the terms in an array and add them up afterwards, or build without strict-fp"};
  case Reason::StrictMath:
    return {"strict-fp forbids {0}, which a device may round differently", "it is used here",
            "compute it outside the loop, or build without strict-fp"};
  case Reason::StrictFusion:
    return {"strict-fp cannot tell whether the host fuses a multiplication with an addition",
            "the addition is here",
            "build with -ffp-contract=off, and call 'fma' where you want it"};
  case Reason::FloatEnvironment:
    return {"floating-point exceptions are observed here, and devices raise none",
            "the arithmetic is here", "turn off FENV_ACCESS and -ffp-exception-behavior for it"};
  case Reason::TooLarge:
    return {"with its calls inlined it has more than " + utostr(MaxStatements) + " operations", "",
            "split it into several loops"};
  case Reason::TooDeep:
    return {formatv("it nests more than {0} statements, {1} calls or {2} operators", MaxNesting,
                    MaxCallDepth, MaxSyntaxDepth),
            "the limit is reached here", "flatten it, or split it into several loops"};
  case Reason::TooManyValues:
    return {"it keeps more than " + utostr(MaxReductionBytes / 8 - 1) +
                " values with the minimum or maximum '{0}'",
            "", "keep just an index, and look the values up after the loop"};
  case Reason::TooManyArguments:
    return {"it needs more than " + utostr(MaxArgumentBytes / 8) +
                " kernel parameters, at two for an array and one for a scalar",
            "", "split it into several loops, or gather the scalars in an array"};
  case Reason::KernelDoesNotBuild:
    return {"its kernel does not build: {0}", "", "this is a fault in parloop; please report it"};
  }
  llvm_unreachable("a reason without words");
}

static const char *hintFor(Idiom Found) {
  if (Found.Is == Idiom::Kind::Filter)
    return "this is a filter: put the values in an array, give the output room for all, and call "
           "'count = parloop::copy_if(values, output, test)' from <parloop/algorithms.hpp>";
  if (Found.Is == Idiom::Kind::ExclusiveScan)
    return Found.Combine == Combiner::Add
               ? "this is a running total: put its terms in an array, and call "
                 "'parloop::exclusive_scan(terms, totals, start)' from <parloop/algorithms.hpp>"
               : "this is a scan: put its terms in an array, and call 'parloop::exclusive_scan("
                 "terms, totals, start, operation)' from <parloop/algorithms.hpp>";
  return Found.Combine == Combiner::Add
             ? "this is a running total: put its terms in an array, with the start added to the "
               "first, and call 'parloop::inclusive_scan(terms, totals)' from "
               "<parloop/algorithms.hpp>"
             : "this is a scan: put its terms in an array, and call 'parloop::inclusive_scan("
               "terms, totals, operation, start)' from <parloop/algorithms.hpp>";
}

static void addConflict(Message &M, const LoopIR &IR, const Refusal &Why, Quoter Quote) {
  auto Iteration = [&](int64_t Later) -> std::string {
    if (Later == 0)
      return "one iteration";
    if (std::abs(Later) == 1)
      return Later > 0 ? "the next iteration" : "the previous iteration";
    return formatv("the iteration {0} steps {1}", std::abs(Later), Later > 0 ? "later" : "earlier");
  };
  std::string Text = Quote(Why.First).Text;
  M.Notes.push_back({Why.First, formatv("{0} writes '{1}' here", Iteration(0),
                                        Text.empty() ? Why.Subject : Text)});
  M.Notes.push_back({Why.Second, formatv("{0} {1} the same element here", Iteration(Why.Distance),
                                         Why.SecondWrites ? "writes" : "reads")});
  if (IR.Options.Promised)
    M.Notes.push_back({{}, "[[parloop::independent]] cannot hold for this loop"});
}

/// The words for \p Why, with the hint that suits it best.
static Template wordsFor(const LoopIR &IR, const Refusal &Why) {
  Template Words = templateFor(Why.Why);
  if (Why.Why == Reason::TooLarge && !Why.Subject.empty())
    Words.Cause = "it allocates memory, and with its calls inlined has more than {0} operations";
  if (Why.SecondWrites)
    Words.Hint = "let each iteration write only its own elements of '{0}'";
  // Only a function of the user's own has a Second, which is its declaration.
  if (Why.Why == Reason::OpaqueCall && !Why.Second) {
    Words.Cause = "it calls '{0}', which runs code that is compiled into a library";
    Words.Hint = "call it before or after the loop, and keep the values in an array";
    if (is_contained({"rand", "random", "drand48", "lrand48", "mrand48"}, Why.Subject))
      Words.Hint = "give each iteration a generator of its own, such as 'rand_r' or a <random> "
                   "engine with a seed that depends on the counter";
  }
  if (std::optional<Idiom> Found = findIdiom(IR, Why))
    Words.Hint = hintFor(*Found);
  return Words;
}

static bool isDependence(const Refusal &Why) {
  return is_contained({Reason::CarriedVariable, Reason::CarriedElement, Reason::SharedElement},
                      Why.Why);
}

/// What else stands in the way of a loop that \p First has refused, once for each place.
static std::vector<Refusal> findOthers(const LoopIR &IR, const Refusal &First) {
  std::vector<Refusal> All = {First};
  auto Add = [&](const Refusal &Next) {
    if (none_of(All, [&](const Refusal &Old) {
          return (Old.Why == Next.Why && Old.Subject == Next.Subject) ||
                 (!isDependence(Next) && Old.First.Begin == Next.First.Begin);
        }))
      All.push_back(Next);
  };
  // Many obstacles are dead, so they count only while their statements are there. A pass that finds
  // several dependences leaves them in the same list.
  walk(IR.Body, [&](const Stmt &S) {
    if (S.is(Stmt::Kind::Obstacle))
      Add(IR.Obstacles[S.ObstacleIndex]);
  });
  if (isDependence(First))
    for_each(make_filter_range(IR.Obstacles, isDependence), Add);
  All.erase(All.begin());
  return All;
}

Message wordRefusal(const LoopIR &IR, const Refusal &Why, Quoter Quote) {
  constexpr size_t MostOthers = 10;
  auto Fill = [&](const char *Format) -> std::string {
    return formatv(false, Format, Why.Subject);
  };
  Template Words = wordsFor(IR, Why);
  Message M = {"loop runs sequentially: " + Fill(Words.Cause.c_str()), {}};
  if (Why.Why == Reason::CarriedElement)
    addConflict(M, IR, Why, Quote);
  else if (Why.First && *Words.AtFirst)
    M.Notes.push_back({Why.First, Fill(Words.AtFirst)});
  if (Why.Why == Reason::CarriedVariable && Why.Second)
    M.Notes.push_back({Why.Second, "a later iteration uses that value here"});
  std::vector<Refusal> Others = findOthers(IR, Why);
  for (const Refusal &Next : ArrayRef(Others).take_front(MostOthers)) {
    Template Own = wordsFor(IR, Next);
    std::string Format = "also, " + Own.Cause + " (" + Own.Hint + ")";
    M.Notes.push_back({Next.First, formatv(false, Format.c_str(), Next.Subject)});
  }
  if (Others.size() > MostOthers)
    M.Notes.push_back({{}, formatv("and {0} more", Others.size() - MostOthers)});
  M.Notes.push_back({{}, "hint: " + Fill(Words.Hint)});
  return M;
}

} // namespace parloop

#include "compiler/plugin/Wording.h"

#include "compiler/frontend/host/HostBody.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace parloop {

using host::Variable;

std::string causeIn(const Message &Refused) {
  return StringRef(Refused.Text).split(": ").second.str();
}

static std::string describe(const Variable &V) {
  constexpr const char *Nouns[] = {"sum",         "product",     "bitwise and", "bitwise or",
                                   "bitwise xor", "logical and", "logical or"};
  bool IsMinimum = V.How->Beats == clang::BO_LT || V.How->Beats == clang::BO_LE;
  return (V.How->Is != host::Update::Extreme ? Nouns[V.How->Is]
          : IsMinimum                        ? "minimum"
                                             : "maximum") +
         (" into '" + V.At.name() + "'");
}

Message wordHostLoop(const host::HostBody &Body, bool IsPromised, const Message &Refused) {
  Message M = {"loop runs in parallel on the host's cores, but not on a GPU: " + causeIn(Refused),
               Refused.Notes};
  SetVector<std::string, std::vector<std::string>, std::set<std::string>> Reductions, Private,
      Checked;
  for (const Variable &V : Body.Variables)
    if (V.Is == Variable::Reduction)
      Reductions.insert(describe(V));
    else if (V.Is != Variable::Counter)
      Private.insert("'" + V.At.name() + "'");
  for (const host::Hazard &H : Body.Hazards)
    Checked.insert(H.Clause);
  auto Add = [&](bool Applies, const Twine &Text) {
    if (Applies)
      M.Notes.push_back({{}, Text.str()});
  };
  Add(!Reductions.empty(), "reductions: " + join(Reductions, "; "));
  Add(!Private.empty(), "private to each iteration: " + join(Private, ", "));
  Add(!Body.Atomic.empty(), "its updates of shared elements are atomic");
  Add(!Body.Seen.Turns.empty(),
      "an iteration waits for the earlier ones before it prints or exits");
  Add(IsPromised, "independence is promised");
  Add(!Checked.empty(), "the original loop runs instead if " + join(Checked, ", or "));
  return M;
}

Message wordHostRefusal(const LoopIR &IR, const host::HostBody &Body, Quoter Quote) {
  if (Body.Seen.Hint.empty())
    return wordRefusal(IR, *Body.Refused, Quote);
  return {"loop runs sequentially: " + Body.Refused->Subject,
          {{Body.Refused->First, "that happens here"}, {{}, "hint: " + Body.Seen.Hint}}};
}

void offerPromise(Message &Refused, const host::HostBody &Body) {
  Refused.Notes.back().Text += "; or, if the iterations are independent, add "
                               "[[parloop::independent]] to run them on the host's cores (that "
                               "cannot be checked, since " +
                               Body.Unchecked->Clause + ")";
}

} // namespace parloop

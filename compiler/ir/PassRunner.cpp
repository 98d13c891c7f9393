#include "compiler/ir/PassRunner.h"

#include "compiler/ir/Printer.h"
#include "compiler/ir/Verifier.h"

using namespace llvm;

namespace parloop {

bool PassRunner::printsAfter(StringRef PassName) const {
  return is_contained(PrintAfter, PassName) || is_contained(PrintAfter, AllPasses);
}

void PassRunner::printHeading(StringRef PassName, StringRef Remark) {
  Out << "// " << Place << " after " << PassName << Remark << "\n";
}

Outcome PassRunner::check(StringRef PassName, ArrayRef<Stmt> Body, Stage Reached) const {
  std::optional<IRFault> Fault = verify(IR, Body, Reached);
  if (!Fault)
    return std::nullopt;
  std::string Text = ("the pass '" + PassName + "' made " + Fault->Text).str();
  if (Fault->At)
    Text += ": " + describeStatement(IR, *Fault->At);
  return Refusal{Reason::KernelDoesNotBuild, std::move(Text)};
}

Outcome PassRunner::finishLoop(StringRef PassName, Outcome Refused) {
  // The pass that the user asked for may never run, so the last state of a refused loop is shown.
  if (printsAfter(PassName) || (Refused && !PrintAfter.empty())) {
    printHeading(PassName, Refused ? " (refused)" : "");
    printLoop(Out, IR);
    Out.flush();
  }
  return Refused ? Refused : check(PassName, IR.Body, IR.Reached);
}

Outcome PassRunner::finishProcedures(StringRef PassName, ArrayRef<const Procedure *> All,
                                     Outcome Refused) {
  SmallVector<const Procedure *> Changed;
  for (const Procedure *Code : All) {
    size_t Now = hash_combine(fingerprint(Code->Body), Code->Reached);
    if (!Code->Body.empty() && std::exchange(Fingerprints[Code->Name], Now) != Now)
      Changed.push_back(Code);
  }
  if (printsAfter(PassName)) {
    printHeading(PassName, Changed.empty() ? " (unchanged)" : "");
    for (const Procedure *Code : Changed)
      printProcedure(Out, IR, *Code);
    Out.flush();
  }
  for (const Procedure *Code : Changed)
    if (!Refused)
      Refused = check(PassName, Code->Body, Code->Reached);
  return Refused;
}

} // namespace parloop

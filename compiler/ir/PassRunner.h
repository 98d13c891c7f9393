#ifndef PARLOOP_COMPILER_IR_PASSRUNNER_H
#define PARLOOP_COMPILER_IR_PASSRUNNER_H

#include "compiler/ir/LoopIR.h"

#include "llvm/ADT/StringMap.h"
#include "llvm/Support/TimeProfiler.h"
#include "llvm/Support/raw_ostream.h"

namespace parloop {

/// One entry of a pipeline, which works on a \p Unit: the LoopIR, or a back end's procedures.
template <typename Unit> struct Pass {
  constexpr Pass(llvm::StringLiteral Name, Outcome (*MayRefuse)(Unit &))
      : Name(Name), MayRefuse(MayRefuse) {}
  constexpr Pass(llvm::StringLiteral Name, void (*NeverRefuses)(Unit &))
      : Name(Name), NeverRefuses(NeverRefuses) {}

  llvm::StringLiteral Name;
  Outcome (*MayRefuse)(Unit &) = nullptr;
  void (*NeverRefuses)(Unit &) = nullptr;
};

template <typename Unit, size_t Count>
std::vector<llvm::StringRef> namesOf(const Pass<Unit> (&Passes)[Count]) {
  std::vector<llvm::StringRef> Names;
  for (const Pass<Unit> &Next : Passes)
    Names.push_back(Next.Name);
  return Names;
}

/// In place of the name of a pass to print after.
inline constexpr llvm::StringLiteral AllPasses = "all";

/// Runs every pipeline of one loop. It times each pass, and prints and verifies what it has made.
class PassRunner {
public:
  /// \p Place is the loop's file and line, for the headings in \p Out.
  PassRunner(const LoopIR &IR, std::string Place, llvm::ArrayRef<std::string> PrintAfter,
             llvm::raw_ostream &Out)
      : IR(IR), Place(std::move(Place)), PrintAfter(PrintAfter), Out(Out) {}

  /// Stops at the first refusal. A fault that the verifier finds is a refusal too.
  ///
  /// A \p Unit other than the LoopIR has a method `procedures`, which lists all that it has.
  template <typename Unit>
  Outcome run(llvm::ArrayRef<Pass<std::type_identity_t<Unit>>> Passes, Unit &Work) {
    for (const Pass<Unit> &Next : Passes) {
      llvm::TimeTraceScope Timing(Next.Name);
      Outcome Refused =
          Next.MayRefuse ? Next.MayRefuse(Work) : (Next.NeverRefuses(Work), Outcome());
      if constexpr (std::is_same_v<Unit, LoopIR>)
        Refused = finishLoop(Next.Name, std::move(Refused));
      else
        Refused = finishProcedures(Next.Name, Work.procedures(), std::move(Refused));
      if (Refused)
        return Refused;
    }
    return std::nullopt;
  }

  /// Prints and verifies the loop after a pass, which ended with \p Refused.
  Outcome finishLoop(llvm::StringRef PassName, Outcome Refused);

private:
  /// Likewise for those of \p All that the pass has made or changed.
  Outcome finishProcedures(llvm::StringRef PassName, llvm::ArrayRef<const Procedure *> All,
                           Outcome Refused);
  bool printsAfter(llvm::StringRef PassName) const;
  void printHeading(llvm::StringRef PassName, llvm::StringRef Remark);
  Outcome check(llvm::StringRef PassName, llvm::ArrayRef<Stmt> Body, Stage Reached) const;

  const LoopIR &IR;
  std::string Place;
  llvm::ArrayRef<std::string> PrintAfter;
  llvm::raw_ostream &Out;
  /// Of each procedure, by its name.
  llvm::StringMap<size_t> Fingerprints;
};

} // namespace parloop

#endif

#ifndef PARLOOP_COMPILER_FRONTEND_LAUNCHSTUB_H
#define PARLOOP_COMPILER_FRONTEND_LAUNCHSTUB_H

#include "compiler/cpu/Pipeline.h"
#include "compiler/frontend/NodeBuilder.h"
#include "compiler/frontend/lower/MarkedLoop.h"
#include "compiler/ir/LoopIR.h"

namespace parloop {

/// What the stub of one loop passes to the runtime.
struct Launch {
  struct Value {
    const clang::Expr *Source = nullptr;
    unsigned Slot = 0;
    uint64_t CopiedBytes = 0; ///< If 0, the slot holds the address or the value of Source.
    bool CopiedBack = false;
  };

  std::string Plan;
  std::vector<Value> Values;
  /// Of the loop, and then of its flat form. Their slots ascend.
  std::vector<cpu::NativeLoop> Native;
  bool IsSearch = false;
  /// Makes the call of the host compiler's own routine, which sets \p Result. It is tried if there
  /// is no plan, or if the launch leaves the loop to it.
  std::function<clang::Stmt *(clang::VarDecl *Result)> OnHost = nullptr;
  /// The plan holds only if these symbols are bound within this shared library. Otherwise the
  /// runtime is told Overridden, an encoded abi::HostLoop.
  std::vector<std::string> Assumed = {};
  std::string Overridden = {};
};

/// Keeps only the captures that \p Plan uses. The plan is encoded later, with its images.
Launch describeLaunch(const LoopIR &IR, llvm::ArrayRef<const clang::Expr *> Sources,
                      abi::Plan &Plan, cpu::NativeLoop Native);

/// Rewrites marked loops in the AST, before Clang generates code for them:
///
///   Init;
///   if (int result = launch(plan, slots); result != Launched) {
///     for (; Condition; Step) Body
///     if (result) original_ran(result, slots);
///   }
///
/// A marked loop inside another is launched only where the outer result is negative, which means
/// that the outer loop could not run in parallel. A search takes turns with its launches:
///
///   do {
///     launch(plan, slots with state);
///     for (; state.Limit-- != 0 && Condition; Step) Body
///   } while (state.Limit == NoLimit);
class StubBuilder : NodeBuilder {
public:
  explicit StubBuilder(clang::ASTContext &Ctx) : NodeBuilder(Ctx) {}

  /// \p Outer is the nearest loop around it that has been rewritten, if any.
  void rewrite(const MarkedLoop &Marked, const Launch &L, const clang::Stmt *Outer);
  /// For a loop that has been refused: it only tells the runtime so. If the warning has been left
  /// to the link, \p Untold is an encoded abi::HostLoop for the runtime to give one instead.
  void keepSequential(const MarkedLoop &Marked, llvm::StringRef Untold);
  /// The loop's code for the CPU, for code generation to take.
  clang::Decl *assembly(const cpu::NativeLoop &Native);

private:
  clang::Stmt *attempt(const Launch &L, clang::VarDecl *Result, clang::DeclContext *Function);
  clang::Stmt *unlessOverridden(const Launch &L, clang::Stmt *Then);
  clang::Stmt *notLaunched(llvm::StringRef Untold);
  clang::Stmt *report(const Launch &L, clang::VarDecl *Result, clang::DeclContext *Function);
  clang::Stmt *search(const MarkedLoop &Marked, Launch L, const clang::Stmt *Outer);
  clang::Stmt *launchThenLoop(const MarkedLoop &Marked, const Launch &L, const clang::Stmt *Outer,
                              const LoopParts &Parts, clang::Expr *MayLaunch = nullptr);
  clang::Stmt *afterFirstUse(const MarkedLoop &Marked, const Launch &L, const clang::Stmt *Outer,
                             clang::Expr *IsReady);
  clang::Stmt *launchThenDirective(const MarkedLoop &Marked, const Launch &L);
  /// The loop, which also ends after \p Limit iterations.
  LoopParts limited(const MarkedLoop &Marked, clang::Expr *Limit);
  clang::Stmt *unlessConstantEvaluated(const MarkedLoop &Marked, clang::Stmt *Then);
  clang::VarDecl *slots(const Launch &L, clang::DeclContext *Function);
  clang::Expr *isLaunched(clang::VarDecl *Result);
  clang::Stmt *withoutInit(clang::Stmt *Loop, const LoopParts &Parts);

  /// By loop: the variable with the result of its launch.
  llvm::DenseMap<const clang::Stmt *, clang::VarDecl *> Results;
};

} // namespace parloop

#endif

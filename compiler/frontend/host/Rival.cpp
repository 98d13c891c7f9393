#include "compiler/frontend/host/Rival.h"

#include "compiler/frontend/host/Library.h"

#include "clang/AST/ASTContext.h"

using namespace clang;

namespace parloop::host {

static bool isIrregular(const abi::Plan &Plan) {
  return Plan.Native.Uneven || Plan.PoolBytes != abi::None ||
         llvm::any_of(Plan.Bases, std::mem_fn(&abi::Base::Paged));
}

/// Whether the body is independent on its own evidence, and runs all of its iterations.
static bool isProved(const HostBody &Body) {
  const Effects &Seen = Body.Seen;
  return !Body.Refused && !Body.Unchecked && !Seen.Throws && !Seen.Exits && !Seen.Aborts &&
         (Seen.Turns.empty() || !Seen.Synchronizes);
}

/// Whether another thread would get something else for \p Captured than the stub does.
static bool isOfThread(const Expr *Captured) {
  const auto *V = dyn_cast_or_null<VarDecl>(Captured->getReferencedDeclOfCallee());
  return isa<CallExpr>(Captured) || (V && V->getTLSKind() != VarDecl::TLS_None);
}

/// Whether the routine shares just what the plan's code does, so that what is known of the one's
/// accesses holds for the other's. That does not need all of them to be in sight.
static bool sharesAlike(const HostBody &Body, const LoopIR &IR, const abi::Plan &Plan,
                        ArrayRef<const Expr *> Captured) {
  auto IsSimple = [](const Variable &V) {
    return V.Is == Variable::Counter ||
           (V.At.type()->isScalarType() &&
            (V.IsDead || (V.Is == Variable::Reduction && V.How->Is == Update::Sum)));
  };
  auto IsPrivate = [&](const Cell &Written) {
    return llvm::any_of(Body.Variables, [&](const Variable &V) {
      return V.At.Steps.size() == 1 && V.At.root().Declaration &&
             V.At.root().Declaration->getName() == IR.captureAt(Written.address())->Name;
    });
  };
  return !Body.Seen.Synchronizes && Body.Atomic.empty() && llvm::all_of(Body.Variables, IsSimple) &&
         IR.Privatized.empty() && !Plan.hasAccess(abi::AccessKind::Update) &&
         !IR.writesReachableCells() && llvm::all_of(IR.Cells, IsPrivate) &&
         llvm::none_of(Captured, isOfThread);
}

std::optional<HostBody> findRival(const MarkedLoop &Marked, LocalVariables &Locals,
                                  const LoopIR &IR, const abi::Plan &Plan,
                                  ArrayRef<const Expr *> Captured, abi::HostLoop &Description) {
  ASTContext &Ctx = Marked.Function->getASTContext();
  // A sanitizer cannot see how the runtime's threads synchronise.
  bool MayGain =
      IR.Options.HostOptimizes && Ctx.getLangOpts().Sanitize.empty() && !replacesAllocator(Ctx);
  // A choice by timing must change no bit.
  bool MayCompete = MayGain && Plan.Accuracy == abi::Accuracy::Exact;
  bool HasExits = !Plan.Exits.empty() && (MayGain || Marked.Promised);
  if (IR.Options.IsSearch || (!HasExits && !(MayCompete && isIrregular(Plan))))
    return std::nullopt;

  MarkedLoop Unpromised = Marked;
  Unpromised.Promised = false;
  HostBody Body = analyzeBody(Unpromised, Locals, IR.Options, /*MayPrint=*/true);
  bool IsProved = isProved(Body), Prints = !Body.Seen.Turns.empty();
  if (Marked.Promised)
    Body = analyzeBody(Marked, Locals, IR.Options);
  if (Body.Refused || llvm::any_of(Body.Seen.Streams, [&](const Place &Stream) {
        return !isAddressable(Stream, Marked, Body.Seen);
      }))
    return std::nullopt;

  // An exception is left to the original loop, which runs nothing after it.
  bool IsIndependent = Marked.Promised ? !Body.MayBeCaught : IsProved;
  MayCompete &= isIrregular(Plan) || (IsProved && Prints);
  Description.TakesExits =
      HasExits && IsIndependent && (Marked.Promised || Prints || isIrregular(Plan));
  if (MayCompete && (IsProved || sharesAlike(Body, IR, Plan, Captured)))
    Description.Competes = IsIndependent ? abi::Competes::Always : abi::Competes::IfSettled;
  if (Description.Competes == abi::Competes::IfSettled) {
    Body.Hazards.clear();
    Body.Extents.clear();
    Body.Saved.clear();
    Body.Seen.Turns.clear();
  }
  if (!Description.TakesExits && Description.Competes == abi::Competes::Never)
    return std::nullopt;
  return Body;
}

} // namespace parloop::host

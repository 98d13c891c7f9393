#ifndef PARLOOP_COMPILER_PLAN_PLANBUILDER_H
#define PARLOOP_COMPILER_PLAN_PLANBUILDER_H

#include "compiler/analysis/Accuracy.h"
#include "compiler/analysis/Claim.h"
#include "compiler/analysis/ParallelLoop.h"
#include "parloop/abi/Rows.h"

namespace parloop {

/// How the user wrote something, and on which line.
struct Quotation {
  std::string Text;
  unsigned Line = 0;
};
using Quoter = llvm::function_ref<Quotation(Site)>;

/// Makes the part of a plan that all targets share: the setup, the trace, the accesses and the
/// outputs. Each back end then adds its code and its strategies to Plan.
class PlanBuilder {
public:
  PlanBuilder(const ParallelLoop &Loop, Quoter Quote);

  /// The setup node that computes the invariant \p E.
  abi::NodeId setupNode(const Expr *E);
  /// The index of \p Mem in Plan.Bases.
  unsigned baseOf(Memory *Mem) const { return Bases.lookup(Mem); }
  /// Adds them to Plan.Nests, and returns their bits for abi::Assumptions::IndependentNests.
  uint64_t addClaims(llvm::ArrayRef<Claim> Claims);
  /// Appends the trace to the setup, after which no node can be added.
  abi::Plan finish() &&;

  abi::Plan Plan;

private:
  abi::NodeId add(abi::Node N, bool ToSetup);
  const Expr *respelled(const Expr *E);
  abi::NodeId translate(const Expr *E);
  abi::NodeId node(const Expr *E);
  void remember(const Expr *E, abi::NodeId Id);
  abi::NodeId addCell(const Var *Argument);
  void markUnaliasedCells();
  void openLoop(unsigned Label);
  void addAccess(const Event &E);
  void closeScope();
  void addEvent(const Event &E);
  void addOutputs();
  void addPrivateMemory();
  abi::Dependencies describe(const Influences &Found);
  void addDependencies();

  const ParallelLoop &Loop;
  const LoopIR &IR;
  Builder &B;
  const Trace &T;
  Quoter Quote;
  llvm::MapVector<Memory *, unsigned> Bases;
  Accuracies Accuracy;
  std::vector<abi::Node> TraceNodes;
  llvm::DenseMap<const Expr *, abi::NodeId> Known;
  llvm::SmallVector<llvm::SmallVector<const Expr *, 0>> Scopes = {{}};
  llvm::DenseMap<unsigned, unsigned> Levels;
  /// For each copied variable, the number and the bytes of each of its cells.
  llvm::DenseMap<const Capture *, llvm::SmallVector<std::tuple<size_t, int64_t, int64_t>, 1>>
      CopiedCells;
};

/// The bytes to embed, header included.
std::string encodePlan(abi::Plan &Plan, abi::FlatForm *Flat = nullptr);

} // namespace parloop

#endif

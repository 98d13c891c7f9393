// The whole kernels for a scheduled loop, as abi/Kernel.h describes them.
#ifndef PARLOOP_COMPILER_SCHEDULE_DEVICECODE_H
#define PARLOOP_COMPILER_SCHEDULE_DEVICECODE_H

#include "compiler/tune/Tune.h"

namespace parloop {

/// Ready to print: no Exit is left, and the Number of a Grid is its dimension.
struct DeviceCode {
  Stmts Main, Finish, Inspector;
  std::vector<Variant> Variants;
  /// The cell in each word of the status buffer after the first.
  std::vector<const Var *> Results;
  unsigned PartialWords = 0;
  /// By access.
  std::vector<bool> Steering;
};

/// Builds statements that use the runtime's buffers.
class RuntimeBuffers {
public:
  explicit RuntimeBuffers(Builder &B) : B(B) {}

  Memory *memory(abi::ParamKind Kind);
  const Expr *buffer(abi::ParamKind Kind) { return B.object(memory(Kind)); }
  /// Raises an abi::Stop.
  Stmt raise(unsigned Stop);
  /// Where the device keeps the paged \p Address.
  const Expr *locate(const Expr *Address);

private:
  Builder &B;
  llvm::SmallDenseMap<unsigned, Memory *> Made;
};

/// Gives each access to program data its Number, and drops the exits that are no longer used. Where
/// the kernel may be cut short, the first exit is for an inner loop that seems endless.
void numberAccessesAndExits(Kernel &K);

/// Requires: accesses and exits are numbered.
DeviceCode buildDeviceCode(Kernel &K, bool WithInspector);

/// Wraps \p Code.Main in the start and the combination of the reductions, and writes Code.Finish.
void combineReductions(Kernel &K, RuntimeBuffers &Buffers, DeviceCode &Code);

struct Slice {
  /// Each visit is an Effect with the Place of the access, and its abi::AccessKind as Number.
  Stmts Body;
  /// It may visit what the loop does not.
  bool VisitsMore = false;
};

/// The loop cut down to a visit before each wanted access, and what the visits depend on.
Slice sliceToVisits(Kernel &K, bool KeepsExits, llvm::function_ref<bool(const Expr *)> IsWanted);

/// Writes Code.Inspector and Code.Steering.
void buildInspector(Kernel &K, RuntimeBuffers &Buffers, DeviceCode &Code);

/// Makes \p List safe to run on values that the original loop never sees: no trap, no overflow,
/// no private access out of bounds.
void harden(Builder &B, Stmts &List);

/// Makes every loop that is not in \p Counted run \p GiveUp once another thread has stopped, or
/// once an iteration of the outermost loop has taken \p Fuel steps.
void limitLoops(Builder &B, RuntimeBuffers &Buffers, Stmt &Outermost,
                const llvm::DenseSet<unsigned> &Counted, unsigned Fuel, const Stmts &GiveUp);

/// The labels of the loops that surely end soon enough. With exits, even a fixed bound may be one
/// that the original loop never gets near.
llvm::DenseSet<unsigned> countedLoops(Kernel &K);

} // namespace parloop

#endif

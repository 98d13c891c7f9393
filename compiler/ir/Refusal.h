// Why a loop stays sequential. Passes return these as data; the plugin words them.
#ifndef PARLOOP_COMPILER_IR_REFUSAL_H
#define PARLOOP_COMPILER_IR_REFUSAL_H

#include "compiler/ir/Expr.h"

#include <optional>

namespace parloop {

enum class Reason : uint8_t {
  // What the loop does.
  InputOutput,
  Allocation,
  Deallocation,
  OpaqueCall,
  IndirectCall,
  Recursion,
  VolatileOrAtomic,
  UnsupportedType,
  UnsupportedConstruct,
  AddressEscapes,
  AlwaysExits,
  // How it counts.
  LeavesEarly,
  NotCounted,
  IrregularStep,
  ChangingBound,
  // What its iterations share.
  CarriedVariable,
  CarriedElement,
  SharedElement,
  // What the user has ruled out.
  StrictOrder,
  StrictMath,
  StrictFusion,
  FloatEnvironment,
  // Limits.
  TooLarge,
  TooDeep,
  TooManyValues,
  TooManyArguments,
  // Our own fault.
  KernelDoesNotBuild,
};

struct Refusal {
  Reason Why;
  std::string Subject = {}; ///< The name or the construct that the message is about.
  Site First = {};          ///< The cause; for a dependence, the write.
  Site Second = {};         ///< The other access of a dependence.
  /// CarriedElement: how many iterations after the write the other access happens.
  int64_t Distance = 0;
  bool SecondWrites = false;
};

/// Empty if a pass succeeded.
using Outcome = std::optional<Refusal>;

// Limits, all far above real use.
inline constexpr unsigned MaxStatements = 200'000; ///< After inlining.
inline constexpr unsigned MaxCallDepth = 64;
inline constexpr unsigned MaxNesting = 100;        ///< Of loops, branches and blocks.
inline constexpr unsigned MaxSyntaxDepth = 2000;   ///< Of expressions and `else if` chains.
inline constexpr unsigned MaxArgumentBytes = 1024; ///< What every OpenCL device accepts.
inline constexpr unsigned MaxReductionBytes = 128; ///< 32 KiB for a whole group.

} // namespace parloop

#endif

#ifndef PARLOOP_COMPILER_GPU_RUNTIMEBUFFERS_H
#define PARLOOP_COMPILER_GPU_RUNTIMEBUFFERS_H

#include "compiler/ir/LoopIR.h"

namespace parloop::gpu {

/// What the runtime can pass to any kernel, beside program data and scratch buffers.
enum class RuntimeInput : uint8_t {
  GroupCount,
  FirstIteration,
  EndIteration,
  IsWatched,
  PageTable,
  PageMisses,
  AccessStates,
  InspectionMask,
  Shadow,
  Spills,
};

/// The memories of kind Runtime in the kernels of one loop, and the parameters that they become.
class RuntimeBuffers {
public:
  struct Parameter {
    abi::Param Param;
    /// Set for a number, which is passed by value. Its Op::Object is that value.
    std::optional<Type> Scalar = {};
  };
  /// As abi::ScratchBuffer.
  struct Scratch {
    const Expr *Bytes = nullptr;
    uint32_t BytesPerGroup = 0;
    bool IsZeroed = false, IsPerIteration = false, IsPool = false;
  };

  /// Declares the status buffer.
  explicit RuntimeBuffers(const LoopIR &IR);

  Memory *declareScratch(const llvm::Twine &Name, Scratch Size);
  /// Gives \p Mem, which kernels take for a base, a scratch buffer.
  void declareForIterations(Memory *Mem, const Expr *Bytes);
  bool isDeclared(const Memory *Mem) const { return Parameters.contains(Mem); }
  bool isPool(const Memory *Mem) const;
  Memory *status() const { return Status; }
  const Expr *input(RuntimeInput Which);
  /// A new parameter that is a 64-bit number.
  const Expr *declareNumber(const llvm::Twine &Name, abi::Param Passed, Type Ty = Type::I64);
  /// Where the buffer of \p Mem begins and ends, as I64 offsets in it.
  std::pair<const Expr *, const Expr *> boundsOf(Memory *Mem);

  /// Raises an abi::Stop.
  Stmt raise(unsigned Stop);
  /// Makes the For \p Marked run the range of iterations that the runtime asks for.
  void takeRange(Stmt &Marked);

  const Parameter &parameterOf(const Memory *Mem) const { return Parameters.at(Mem); }
  llvm::ArrayRef<Scratch> scratchBuffers() const { return Declared; }

private:
  Builder &B;
  llvm::MapVector<Memory *, unsigned> Bases;
  llvm::DenseMap<const Memory *, std::pair<const Expr *, const Expr *>> Bounds;
  llvm::DenseMap<const Memory *, Parameter> Parameters;
  llvm::SmallDenseMap<unsigned, Memory *> Inputs;
  std::vector<Scratch> Declared;
  Memory *Status;
};

} // namespace parloop::gpu

#endif

#ifndef PARLOOP_COMPILER_GPU_OPENCL_EXPRPRINTER_H
#define PARLOOP_COMPILER_GPU_OPENCL_EXPRPRINTER_H

#include "compiler/gpu/opencl/Namer.h"
#include "compiler/gpu/opencl/Prelude.h"

namespace parloop::opencl {

/// Prints the expressions of one kernel, and names what they use.
class ExprPrinter {
public:
  /// How a memory is declared.
  struct Array {
    std::string Name;
    Type Element = Type::U64;
    bool Accessed = false, Written = false;
    /// Its bytes are used as more than one type.
    bool Mixed = false;
    /// It takes part in copies of several elements at once.
    bool Wide = false;
  };

  ExprPrinter(const LoopIR &IR, llvm::ArrayRef<Stmt> Body, Prelude &Helpers);

  std::string print(const Expr *E) { return print(E, Loosest); }
  /// An assignment without its semicolon, as `x += y` or `++x` where it can be.
  std::string assignment(const Expr *Target, const Expr *Value);
  std::string place(const Expr *Load);
  std::string widePlace(const Expr *First, unsigned Lanes);
  const std::string &nameOf(const Var *V);
  /// With its address space.
  std::string elementType(Memory *Mem);

  Namer Names;
  llvm::MapVector<Memory *, Array> Arrays;
  llvm::SetVector<Var *> Arguments;

private:
  enum Precedence : uint8_t { Loosest, Logical, Bitwise, Comparing, Adding, Multiplying, Tightest };

  std::string print(const Expr *E, Precedence AtLeast);
  std::pair<std::string, Precedence> spell(const Expr *E);
  std::pair<std::string, Precedence> infix(const Expr *E);
  std::pair<std::string, Precedence> selection(const Expr *E);
  std::string intrinsic(const Expr *E);
  std::pair<std::string, Precedence> floatQuotient(const Expr *E);
  std::string call(llvm::StringRef Name, llvm::ArrayRef<const Expr *> Operands);

  std::string pointee(const Memory *Mem, Type Ty, bool MayAlias);

  Builder &B;
  Prelude &Helpers;
  llvm::FastMathFlags FastMath;
  llvm::DenseMap<const Var *, std::string> Variables;
};

} // namespace parloop::opencl

#endif

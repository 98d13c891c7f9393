#ifndef PARLOOP_COMPILER_GPU_OPENCL_PRELUDE_H
#define PARLOOP_COMPILER_GPU_OPENCL_PRELUDE_H

#include "compiler/ir/LoopIR.h"

#include "llvm/ADT/StringSet.h"

#include <map>

namespace parloop::opencl {

/// The name of a type in memory or among a kernel's parameters, where there is no `bool`.
llvm::StringRef storedName(Type Ty);
llvm::StringRef typeName(Type Ty);

/// What a device must be able to do.
struct Needs {
  bool Double = false, Float = false, FloatDivision = false, LongAtomics = false;
};

/// Collects the helpers that the kernels use, and prints only those.
class Prelude {
public:
  static bool hasHelper(llvm::StringRef Name);

  /// Any name may be given; those of built-ins are ignored.
  void use(llvm::StringRef Name) { Used.insert(Name); }
  /// The name of a type like \p Ty that may alias any other.
  std::string aliasingType(Type Ty);
  /// The name of a function that updates an element atomically.
  std::string update(Combiner Combine, const Expr *Place, Type Operand);
  /// The name of a function that combines a value over the threads along one dimension of a group.
  std::string teamReduce(Combiner Combine, Type Ty);

  std::string text();

  Needs Requires;

private:
  llvm::StringSet<> Used;
  std::map<std::string, std::string> Generated;
};

} // namespace parloop::opencl

#endif

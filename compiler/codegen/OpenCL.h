#ifndef PARLOOP_COMPILER_CODEGEN_OPENCL_H
#define PARLOOP_COMPILER_CODEGEN_OPENCL_H

#include "compiler/schedule/DeviceCode.h"

namespace parloop {

/// A parameter of a printed kernel: an argument, or something about a memory.
struct Parameter {
  abi::ParamKind Kind = abi::ParamKind::Scalar;
  Var *Argument = nullptr;
  Memory *Mem = nullptr;
};

struct Signature {
  std::string Name; ///< Empty if there is no such kernel.
  std::vector<Parameter> Parameters;
  bool Restrict = false; ///< No buffer is written where another is used.
};

/// What a device must be able to do.
struct Needs {
  bool Double = false, Float = false, FloatDivision = false, LongAtomics = false;
};

struct OpenCLProgram {
  std::string Text;
  Signature Main, Finish, Inspector;
  std::vector<Signature> Variants;
  Needs Requires;
};

/// Prints OpenCL C 1.2 for people to read, with the user's names where the language allows them.
OpenCLProgram printOpenCL(Kernel &K, const DeviceCode &Code);

} // namespace parloop

#endif

#include "compiler/codegen/OpenCL.h"

#include "compiler/codegen/opencl/KernelPrinter.h"

using namespace llvm;

namespace parloop {

OpenCLProgram printOpenCL(Kernel &K, const DeviceCode &Code) {
  OpenCLProgram Program;
  opencl::Prelude Helpers;
  std::string Kernels;
  auto Print = [&](const Stmts &Body, StringRef Suffix, bool Restrict = false) -> Signature {
    if (Body.empty())
      return {};
    Signature Printed = {opencl::Namer().unique(K.Name) + Suffix.str(), {}, Restrict};
    Kernels += "\n" + opencl::printKernel(K, Body, Helpers, Printed);
    return Printed;
  };
  Program.Main = Print(Code.Main, "");
  for (const Variant &Tuned : Code.Variants)
    Program.Variants.push_back(Print(Tuned.Body, Tuned.Suffix, /*Restrict=*/true));
  Program.Finish = Print(Code.Finish, "_finish");
  Program.Inspector = Print(Code.Inspector, "_inspect");
  Program.Text = Helpers.text() + Kernels;
  Program.Requires = Helpers.Requires;
  return Program;
}

} // namespace parloop

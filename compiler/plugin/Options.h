// The options of the plugin, which the drivers accept as `--NAME`.
#ifndef PARLOOP_COMPILER_PLUGIN_OPTIONS_H
#define PARLOOP_COMPILER_PLUGIN_OPTIONS_H

#include "compiler/codegen/Ptx.h"

#include "llvm/ADT/ArrayRef.h"

namespace parloop {

enum class KernelForm : unsigned char { OpenCL, Ptx, Spirv, Cpu };

constexpr unsigned bitOf(KernelForm Form) { return 1U << static_cast<unsigned>(Form); }

struct Options {
  bool embeds(KernelForm Form) const {
    return Targets.value_or(~bitOf(KernelForm::Spirv)) & bitOf(Form);
  }

  std::optional<KernelForm> PrintKernel;
  /// A bit for each form. By default SPIR-V is left out, since every driver for it also takes text.
  std::optional<unsigned> Targets;
  MathLibrary Math = MathLibrary::Best;
  bool Explain = false;
  bool RequireParallel = false;
  bool Quiet = false;
  bool StrictFP = false;
  bool Help = false;
  bool Version = false;
};

/// Reads arguments such as `print-kernel=ptx`. An error lists what would have been valid.
llvm::Expected<Options> parseOptions(llvm::ArrayRef<std::string> Arguments);

/// A line for each option, spelled with \p Prefix.
std::string describeOptions(llvm::StringRef Prefix);

/// The name and version of the product, and the Clang that it was built for.
std::string describeVersion();

} // namespace parloop

#endif

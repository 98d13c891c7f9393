#ifndef PARLOOP_COMPILER_PLUGIN_FLATFORM_H
#define PARLOOP_COMPILER_PLUGIN_FLATFORM_H

#include "compiler/plugin/Pipeline.h"
#include "parloop/abi/Rows.h"

namespace parloop {

struct CompiledFlatForm {
  abi::FlatForm Form;
  gpu::Report Gpu;
  cpu::NativeLoop Native;
};

/// Whether a loop with this plan follows pointers that it loads, as from a table of rows.
bool mayHaveFlatForm(const abi::Plan &Plan);

/// Compiles the flat form of \p Own from \p IR, which is that loop lowered once more. Gives nothing
/// if some address would still depend on data.
std::optional<CompiledFlatForm> compileFlatForm(LoopIR &IR, const CompiledLoop &Own,
                                                const Options &Opts, PassRunner &Runner,
                                                Quoter Quote);

/// For `--explain`.
std::string wordFlatForm(const abi::FlatForm &Form, const gpu::Report &Gpu);

} // namespace parloop

#endif

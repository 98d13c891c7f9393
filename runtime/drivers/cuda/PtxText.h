// Reads the text of PTX modules.
#ifndef PARLOOP_RUNTIME_DRIVERS_CUDA_PTXTEXT_H
#define PARLOOP_RUNTIME_DRIVERS_CUDA_PTXTEXT_H

#include "runtime/device/Device.h"

namespace parloop::runtime::cuda {

/// Every module begins with `.version`, and no OpenCL C does.
bool isPtx(std::string_view Text);

/// Those of the kernel \p Name, in a module that the driver has accepted.
std::vector<Parameter> readParameters(std::string_view Ptx, std::string_view Name);

/// \p Ptx, as LLVM prints it, without the kernels other than \p Name.
std::string keepOnlyKernel(std::string_view Ptx, std::string_view Name);

/// That of the first kernel in \p Ptx, as LLVM prints it.
std::string_view kernelName(std::string_view Ptx);

/// Without the loads that assume that their data does not change for as long as the kernel lives.
std::string withCoherentLoads(std::string Ptx);

/// Has the one kernel of \p Ptx first wait for the one before it, so that it may be started while
/// that still runs. It is yet to be specialised. Empty if the kernel may be slower for it.
std::string withEarlyStart(std::string Ptx);

/// Enables each line `// sm LOW-HIGH: INSTRUCTION` of \p Ptx whose range has \p Capability, and
/// raises the module's target to the highest LOW among them.
std::string specialise(std::string Ptx, unsigned Capability);

} // namespace parloop::runtime::cuda

#endif

#ifndef PARLOOP_RUNTIME_ENTRY_HANDWRITTEN_TYPEPROBE_H
#define PARLOOP_RUNTIME_ENTRY_HANDWRITTEN_TYPEPROBE_H

#include "runtime/device/Accelerator.h"

namespace parloop::runtime {

/// OpenCL gives only the name of a typedef or a struct, and some drivers take any bytes for one. So
/// this runs a kernel that reports their sizes and kinds. Where that fails, they stay unknown.
void resolveTypes(Accelerator &Target, const Source &Text, std::span<Parameter> Parameters);

} // namespace parloop::runtime

#endif

#ifndef PARLOOP_RUNTIME_ENTRY_HANDWRITTEN_ARGUMENTS_H
#define PARLOOP_RUNTIME_ENTRY_HANDWRITTEN_ARGUMENTS_H

#include "parloop/abi/HandWritten.h"
#include "runtime/device/Accelerator.h"
#include "runtime/support/ByteRange.h"

namespace parloop::runtime {

using Passing = abi::KernelArgument::Passing;

/// The host's bytes that \p A passes; empty unless it is an array.
ByteRange arrayOf(const abi::KernelArgument &A);
inline bool isWritten(const abi::KernelArgument &A) {
  return A.How == Passing::Out || A.How == Passing::InOut;
}

/// Pairs each argument with its parameter, or throws a DeviceError that says what does not fit. On
/// CUDA, local memory is no parameter, and gets null.
std::vector<const Parameter *> matchArguments(std::span<const abi::KernelArgument> Given,
                                              std::span<const Parameter> Declared,
                                              const Accelerator &Target);

/// Likewise throws if the group does not fit the threads.
Grid gridOf(const abi::KernelCall &Call);

} // namespace parloop::runtime

#endif

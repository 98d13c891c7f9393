#ifndef PARLOOP_RUNTIME_ENTRY_HANDWRITTEN_USERKERNEL_H
#define PARLOOP_RUNTIME_ENTRY_HANDWRITTEN_USERKERNEL_H

#include "runtime/dispatch/Runtime.h"
#include "runtime/entry/handwritten/Arguments.h"

namespace parloop::runtime {

/// A kernel that the program has written itself. Its arrays are kept like those of marked loops, so
/// each sees the other's results. Its methods throw DeviceError.
class UserKernel {
public:
  UserKernel(Runtime &Owner, Accelerator &Target, const Source &Text, const std::string &Name,
             Cause Place);
  UserKernel(const UserKernel &) = delete;
  ~UserKernel();

  void run(const abi::KernelCall &Call, Residency &Data, bool CallerIsChecked);

  const std::string_view Name;

private:
  /// A kernel's array must begin its buffer, so one that lies further in is copied out.
  struct Detached {
    ByteRange Host;
    Lease Copy;
  };

  void attempt(std::span<const abi::KernelArgument> Given,
               std::span<const Parameter *const> Declared, const Grid &Threads, Residency &Data);
  Buffer bufferAt(ByteRange Host, const Residency &Data, std::vector<Detached> &Copies);

  Runtime &Owner;
  Accelerator &Target;
  const Cause Place;
  LoopRecord &Record;
  void *Program = nullptr;
  Kernel Code;
  std::vector<Parameter> Parameters;
};

} // namespace parloop::runtime

#endif

#ifndef PARLOOP_RUNTIME_DEVICE_ACCELERATOR_H
#define PARLOOP_RUNTIME_DEVICE_ACCELERATOR_H

#include "runtime/Text.h"
#include "runtime/memory/BufferPool.h"
#include "runtime/memory/HostMemory.h"
#include "runtime/memory/Stager.h"

namespace parloop::runtime {

/// A device, and what the runtime keeps for it between launches.
struct Accelerator {
  Accelerator(Backend Kind, unsigned Index, std::unique_ptr<Device> Found)
      : Kind(Kind), Label(concat(nameOf(Kind), ":", Index)), Driver(std::move(Found)),
        Buffers(*Driver), Copies(*Driver) {}

  const Backend Kind;
  /// As in PARLOOP_DEVICE.
  const std::string Label;
  const std::unique_ptr<Device> Driver;
  BufferPool Buffers;
  Stager Copies;
  ScratchMemory Twins;
  bool IsOpen = false;
  /// Why it could not be opened, if that has been tried.
  std::string Failure;
};

} // namespace parloop::runtime

#endif

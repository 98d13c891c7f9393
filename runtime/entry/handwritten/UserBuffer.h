#ifndef PARLOOP_RUNTIME_ENTRY_HANDWRITTEN_USERBUFFER_H
#define PARLOOP_RUNTIME_ENTRY_HANDWRITTEN_USERBUFFER_H

#include "runtime/dispatch/Runtime.h"

namespace parloop::runtime {

/// Device memory that the program owns. Its methods throw DeviceError.
class UserBuffer {
public:
  UserBuffer(Runtime &Owner, Residency &Data, Accelerator &Target, std::uint64_t Size);
  UserBuffer(const UserBuffer &) = delete;
  ~UserBuffer();

  void upload(Residency &Data, std::uint64_t Offset, ByteRange From);
  void download(Residency &Data, std::uint64_t Offset, ByteRange To);
  /// Moves it through the host if it is on another device.
  Buffer on(Accelerator &Target, Residency &Data);

private:
  Lease allocate(Accelerator &Target, Residency &Data);
  void release();
  void note(const CopyCost &Cost, std::string_view Why);

  Runtime &Owner;
  const std::uint64_t Size;
  Accelerator *Home;
  Lease Memory;
};

} // namespace parloop::runtime

#endif

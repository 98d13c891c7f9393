#include "runtime/entry/handwritten/UserBuffer.h"

namespace parloop::runtime {

/// What the profile lists all buffers under.
static constexpr const char *Place = "parloop::buffer";

UserBuffer::UserBuffer(Runtime &Owner, Residency &Data, Accelerator &Target, std::uint64_t Size)
    : Owner(Owner), Size(Size), Home(&Target), Memory(allocate(Target, Data)) {}

UserBuffer::~UserBuffer() { release(); }

void UserBuffer::release() {
  DeviceScope Scope(*Home->Driver);
  Memory = Lease();
}

Lease UserBuffer::allocate(Accelerator &Target, Residency &Data) {
  Target.claim(Owner.Devices.isExiting());
  if (!Target.IsOpen)
    Target.setUp([] {});
  LaunchScope Scope(*Target.Driver);
  std::uint64_t Whole = std::max<std::uint64_t>(Size + -Size % 4, 4);
  Lease New;
  try {
    New = Target.Buffers.acquire(Whole);
  } catch (const DeviceError &Error) {
    if (!Error.OutOfMemory)
      throw;
    Owner.Threads.makeRoom(Target, Data, {Place, 0, ""});
    New = Target.Buffers.acquire(Whole);
  }
  Target.zero(*New, Whole);
  Target.finish();
  return New;
}

void UserBuffer::note(const CopyCost &Cost, std::string_view Why) {
  Profile &Records = Owner.profile();
  Records.noteCopy(Records.loopAt(Place, 0).Used, Cost, {Place, 0, Why});
}

static std::span<std::byte> bytesAt(ByteRange Host) {
  return {reinterpret_cast<std::byte *>(pointerTo(Host.Begin)), Host.size()};
}

void UserBuffer::upload(Residency &Data, std::uint64_t Offset, ByteRange From) {
  Home->claim(Owner.Devices.isExiting());
  Data.claim(From, Intent::Read, {Place, 0, "upload"});
  LaunchScope Scope(*Home->Driver);
  note(Home->Copies.write(*Memory, Offset, bytesAt(From)), "upload");
}

void UserBuffer::download(Residency &Data, std::uint64_t Offset, ByteRange To) {
  Home->claim(Owner.Devices.isExiting());
  Data.claim(To, Intent::Write, {Place, 0, "download"});
  LaunchScope Scope(*Home->Driver);
  note(Home->Copies.read(*Memory, bytesAt(To), Offset), "download");
}

Buffer UserBuffer::on(Accelerator &Target, Residency &Data) {
  if (Home == &Target)
    return *Memory;
  std::vector<std::byte> Bytes(Size);
  {
    LaunchScope Scope(*Home->Driver);
    note(Home->Copies.read(*Memory, Bytes), "change of device");
  }
  LaunchScope Scope(*Target.Driver);
  Lease New = allocate(Target, Data);
  note(Target.Copies.write(*New, 0, Bytes), "change of device");
  release();
  Home = &Target;
  Memory = std::move(New);
  return *Memory;
}

} // namespace parloop::runtime

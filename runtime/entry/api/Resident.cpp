// The functions of parloop.h, for programs that say themselves what stays on the device.
#include "runtime/entry/hooks/Hooks.h"

using namespace parloop::runtime;

extern "C" {

[[gnu::visibility("default")]] void parloop_keep(const void *Address, std::size_t Size) noexcept {
  withLock([&](Residency &Data) { Data.keep(rangeOf(Address, Size)); });
}

[[gnu::visibility("default")]] void parloop_release(const void *Address,
                                                    std::size_t Size) noexcept {
  withLock([&](Residency &Data) { Data.release(rangeOf(Address, Size), {"", 0, "release"}); });
}

[[gnu::visibility("default")]] void parloop_to_host(const void *Address,
                                                    std::size_t Size) noexcept {
  withLock([&](Residency &Data) {
    Data.wait();
    Data.claim(rangeOf(Address, Size), Intent::Read, {"", 0, "to_host"});
  });
}

[[gnu::visibility("default")]] void parloop_to_device(const void *Address,
                                                      std::size_t Size) noexcept {
  withLock([&](Residency &Data) {
    Data.claim(RangeSet(rangeOf(Address, Size)) & Data.kept(), Intent::Overwrite,
               {"", 0, "to_device"});
  });
}
}

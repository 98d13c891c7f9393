// Devices that run a TestLoop's body as abi/Kernel.h says that kernels do, and fail on request.
#ifndef PARLOOP_TEST_UNIT_RUNTIME_FAKEDEVICE_H
#define PARLOOP_TEST_UNIT_RUNTIME_FAKEDEVICE_H

#include "TestLoop.h"
#include "runtime/dispatch/Runtime.h"
#include "runtime/support/Errors.h"

#include <gtest/gtest.h>

namespace parloop::runtime::test {

/// The devices of a back end, all alike.
struct FakeHardware {
  bool Installed = true;
  unsigned Count = 1;
  DeviceInfo Info = {"Fake", true, 4, 1 << 30, 1 << 30};
  /// How often each method has been called, and inspections as "inspect".
  std::map<std::string, unsigned> Calls;
  /// The method that fails, once it has been called more than Grace times.
  std::string Failing;
  unsigned Grace = 0;
  std::uint64_t Allocated = 0;
  bool Busy = false; ///< A kernel has not been waited for.
};

class FakeDeviceTest : public testing::Test {
protected:
  FakeDeviceTest();

  /// The first call starts a runtime with the Chosen settings.
  bool launch(TestLoop &Marked, bool CallerIsChecked = false);
  const LoopRecord &record() { return Instance->profile().Loops.begin()->second; }
  /// Passes if exactly one line has been printed, and it contains \p Part.
  testing::AssertionResult saidOnly(std::string_view Part) const;

  FakeHardware Cuda, OpenCL;
  Settings Chosen;
  std::vector<std::string> Lines;
  std::optional<Runtime> Instance;
  Residency *Thread = nullptr;
};

/// 0, 1, 2 and so on.
std::vector<int> iota(std::size_t Count);

} // namespace parloop::runtime::test

#endif

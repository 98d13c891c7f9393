#include "runtime/drivers/cuda/PtxText.h"

#include <gtest/gtest.h>

using namespace parloop::runtime::cuda;

namespace {

constexpr const char *Module =
    ".version 7.0\n.target sm_70\n// sm 80-89: older;\n// sm 90-999: newer;\n// sm\n";

TEST(PtxText, OldDeviceGetsTheModuleAsItIs) { EXPECT_EQ(specialise(Module, 75), Module); }

TEST(PtxText, DeviceGetsTheLinesOfItsRange) {
  EXPECT_EQ(specialise(Module, 86),
            ".version 7.0\n.target sm_80\n             older;\n// sm 90-999: newer;\n// sm\n");
  EXPECT_EQ(specialise(Module, 120),
            ".version 7.8\n.target sm_90\n// sm 80-89: older;\n              newer;\n// sm\n");
}

std::string kernelWith(const std::string &Body) {
  return "\n.visible .entry k(\n)\n{\n" + Body + "\tret;\n}\n";
}

TEST(PtxText, EarlyKernelWaitsBeforeItLoads) {
  EXPECT_EQ(withEarlyStart(kernelWith("\tld.global.nc.b32;\n\tst.global.b32;\n")),
            kernelWith("\t// sm 90-999: griddepcontrol.wait;\n"
                       "\t// sm 90-999: griddepcontrol.launch_dependents;\n"
                       "\tld.global.b32;\n\tst.global.b32;\n"));
}

TEST(PtxText, KernelThatNeedsReadOnlyLoadsIsNotEarly) {
  EXPECT_EQ(withEarlyStart(kernelWith("\tst.global.b32;\n\tld.global.nc.b32;\n")), "");
}

} // namespace

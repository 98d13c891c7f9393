#include "runtime/drivers/cuda/PtxText.h"

#include <gtest/gtest.h>

using parloop::runtime::cuda::specialise;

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

} // namespace

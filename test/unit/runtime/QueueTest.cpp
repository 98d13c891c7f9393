#include "runtime/drivers/cuda/Queue.h"

#include <gtest/gtest.h>
#include <list>
#include <thread>

namespace parloop::runtime::cuda {
namespace {

/// A kernel's handle points to its number of arguments. Each launch is told by those.
using Arguments = std::vector<std::uint64_t>;
using Graph = std::vector<Arguments>;

struct Driver {
  Graph Started;
  std::list<Graph> Graphs;
  unsigned Calls = 0;
  Result LaunchResult = 0, UpdateResult = 0;
} Fake;

Arguments argumentsOf(Handle Function, void **Pointers) {
  Arguments Found(*static_cast<std::size_t *>(Function));
  for (std::uint64_t &Next : Found)
    Next = *static_cast<std::uint64_t *>(*Pointers++);
  return Found;
}

Api fakeApi() {
  Api Cu;
  Cu.GetErrorString = [](auto...) { return 0; };
  Cu.GraphDestroy = Cu.GraphExecDestroy = [](Handle) { return 0; };
  Cu.GraphAddDependencies = [](auto...) { return 0; };
  Cu.LaunchKernelEx = [](auto, Handle Function, void **Pointers, auto) {
    ++Fake.Calls;
    Fake.Started.push_back(argumentsOf(Function, Pointers));
    return Fake.LaunchResult;
  };
  Cu.GraphCreate = [](Handle *Made, auto) {
    *Made = &Fake.Graphs.emplace_back();
    Fake.Graphs.back().reserve(1024);
    return 0;
  };
  Cu.GraphAddKernelNode = [](Handle *Node, Handle Into, auto, auto, const KernelCall *Call) {
    *Node = &static_cast<Graph *>(Into)->emplace_back(argumentsOf(Call->Function, Call->Arguments));
    return 0;
  };
  Cu.GraphInstantiate = [](Handle *Made, Handle From, auto) { return *Made = From, 0; };
  Cu.GraphExecKernelNodeSetParams = [](Handle, Handle Node, const KernelCall *Call) {
    if (Fake.UpdateResult == 0)
      *static_cast<Arguments *>(Node) = argumentsOf(Call->Function, Call->Arguments);
    return Fake.UpdateResult;
  };
  Cu.GraphLaunch = [](Handle Own, Handle) {
    ++Fake.Calls;
    std::ranges::copy(*static_cast<Graph *>(Own), std::back_inserter(Fake.Started));
    return 0;
  };
  return Cu;
}

class CudaQueue : public testing::Test {
protected:
  CudaQueue() { Fake = {}; }

  void add(unsigned Loop, std::uint64_t Value, const Forecast &Expected = {1e-6}) {
    Kernel Code = {.Handle = &Loops[Loop], .StartsEarly = true, .Text = &Text};
    Argument Only = {Value};
    ASSERT_TRUE(Work.add(Code, {}, {&Only, 1}, Expected));
  }

  /// It reads or \p Writes `a[i + Shift]`.
  static Forecast longSweep(bool Writes, std::uint64_t Shift = 0) {
    std::uint64_t First = 1024 + 4 * Shift;
    return {1e-3, std::make_shared<Sweep>(
                      Sweep{{{{First, First + 4000}, First, 4, 4, Writes}}, 1000, 256})};
  }

  void learn() {
    while (Fused.empty()) {
      add(0, 10, longSweep(true));
      add(1, 11, longSweep(false));
      Work.flushed();
    }
    Fake.Started.clear();
  }

  void expectSteps(std::uint64_t Count) {
    for (std::uint64_t Step = 0; Step < Count; ++Step)
      add(Step % 3, Step);
    Work.flushed();
    ASSERT_EQ(Fake.Started.size(), Count);
    for (std::uint64_t Step = 0; Step < Count; ++Step)
      ASSERT_EQ(Fake.Started[Step], Arguments{Step});
  }

  std::array<std::size_t, 3> Loops = {1, 1, 1};
  std::list<std::size_t> Fused;
  std::string Text;
  Api Cu = fakeApi();
  Queue Work{Cu, nullptr, [this](std::span<const FusedPart> Parts) {
               return Kernel{.Handle = &Fused.emplace_back(Parts.size() + 1), .StartsEarly = true};
             }};
};

TEST_F(CudaQueue, ReplaysWithNewArguments) {
  expectSteps(10000);
  EXPECT_EQ(Fake.Graphs.size(), 1U);
  EXPECT_LT(Fake.Calls, 500U);
}

TEST_F(CudaQueue, DoesWithoutAGraphThatFails) {
  Fake.UpdateResult = ErrorOutOfMemory;
  expectSteps(1000);
}

TEST_F(CudaQueue, KeepsReportingALaunchThatWasLost) {
  Fake.LaunchResult = ErrorOutOfMemory;
  add(0, 0);
  Work.flushed(std::nothrow);
  Fake.LaunchResult = 0;
  EXPECT_THROW(Work.flushed(), DeviceError);
  EXPECT_THROW(Work.flushed(), DeviceError);
}

TEST_F(CudaQueue, KeepsAnIdleDeviceWaitingOnlyForBriefKernels) {
  add(0, 0);
  EXPECT_TRUE(Fake.Started.empty());
  add(1, 1, longSweep(true));
  EXPECT_EQ(Fake.Started.size(), 2U);
}

TEST_F(CudaQueue, FusesAChainOnceItsLastLoopArrives) {
  learn();
  // This thread may be paused between the two, and then they are not held for a while.
  for (int Try = 0; Try < 100 && Fake.Started.size() != 1; ++Try) {
    Work.flushed();
    Fake.Started.clear();
    add(0, 20, longSweep(true));
    add(1, 21, longSweep(false));
  }
  EXPECT_EQ(Fake.Started, (Graph{{20, 21, 256}}));
}

TEST_F(CudaQueue, DoesNotFuseALoopThatReadsItsNeighbour) {
  learn();
  add(0, 20, longSweep(true));
  add(1, 21, longSweep(false, 1));
  Work.flushed();
  EXPECT_EQ(Fake.Started, (Graph{{20}, {21}}));
}

TEST_F(CudaQueue, StopsHoldingALoopThatTheHostFollowsWithItsOwnWork) {
  learn();
  unsigned Held = 0;
  for (int Round = 0; Round < 30; ++Round) {
    Fake.Started.clear();
    add(0, 20, longSweep(true));
    Held += Fake.Started.empty();
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
    Work.flushed();
  }
  EXPECT_LE(Held, 4U);
}

} // namespace
} // namespace parloop::runtime::cuda

// Where a launch runs, and what the user is told.
#include "FakeDevice.h"

#include <cfenv>

namespace parloop::runtime::test {

namespace {

/// `out[i] = in[i] + 1`, in place at first.
class Fallback : public FakeDeviceTest {
protected:
  Fallback() : L(100) {
    L.read(L.array("in", Data.data()));
    L.write(L.array("out", Data.data()));
    L.Body = [&](Memory &M, std::int64_t I) { M.store(1, &Data[I], M.load(0, &Data[I]) + 1); };
  }

  void shiftOutput() { L.Slots[2] += sizeof(int); }

  std::string fatalError() { return fatalError(L); }
  std::string fatalError(TestLoop &Launched) {
    try {
      launch(Launched);
    } catch (const FatalError &Error) {
      return Error.Message;
    }
    return "";
  }

  std::vector<int> Data = iota(101);
  TestLoop L;
};

class FailingDevice : public Fallback, public testing::WithParamInterface<const char *> {};

} // namespace

TEST_F(Fallback, PrefersCudaAndBuildsOnce) {
  EXPECT_TRUE(launch(L) && launch(L));
  EXPECT_EQ(Data[99], 101);
  EXPECT_EQ(Cuda.Calls["build"], 1U);
  EXPECT_TRUE(OpenCL.Calls.empty());
}

TEST_F(Fallback, CountsAnEmptyLoopNowhere) {
  L.Slots[0] = 0;
  L.Plan.RequireParallel = true;
  EXPECT_FALSE(launch(L));
  EXPECT_EQ(record().Runs.at("sequential"), 0U);
  EXPECT_TRUE(Lines.empty() && Cuda.Calls.empty());
}

TEST_F(Fallback, ChecksEveryLaunchAndExplainsOnce) {
  EXPECT_TRUE(launch(L));
  shiftOutput();
  EXPECT_FALSE(launch(L) || launch(L));
  EXPECT_EQ(Lines, std::vector<std::string>{
                       "loop.c:7: warning: loop runs sequentially: 'out[...]' (line 8) writes "
                       "memory that 'in[...]' (line 8) reads in another iteration"});
  EXPECT_EQ(record().Runs.at("sequential"), 2U);
}

TEST_F(Fallback, OffersAPromiseOnlyForAnUnprovedConflict) {
  L.read({0}, {1, 1, true});
  EXPECT_FALSE(launch(L));
  EXPECT_TRUE(saidOnly("add [[parloop::independent]]"));
}

TEST_F(Fallback, KeepsQuiet) {
  shiftOutput();
  L.Plan.Quiet = true;
  EXPECT_FALSE(launch(L));
  EXPECT_TRUE(Lines.empty());
}

TEST_F(Fallback, StopsIfParallelismIsRequired) {
  shiftOutput();
  L.Plan.RequireParallel = true;
  EXPECT_TRUE(fatalError().starts_with("loop.c:7: error: loop runs sequentially: 'out"));
}

TEST_F(Fallback, UndoesALaunchThatTakesAnExit) {
  int Sum = 5;
  L.Plan.Exits = {"a throw", "an assertion fails on line 9"};
  L.Plan.Outputs = {{L.cell("sum", &Sum), true, 1}};
  L.Body = [Rest = L.Body](Memory &M, std::int64_t I) { I == 50 ? M.takeExit(1) : Rest(M, I); };
  EXPECT_FALSE(launch(L));
  EXPECT_TRUE(Data == iota(101) && Sum == 5);
  EXPECT_TRUE(saidOnly("runs sequentially: an assertion fails on line 9"));
}

TEST_F(Fallback, ReadsAnUnreadableSpeculativeCellAsZero) {
  FencedPages Page(1);
  int Copy = 5, Other = 5;
  *Page.page(0) = 8;
  L.Plan.Outputs = {{L.cell("a", &Copy), false, L.cell("b", Page.page(0), true)},
                    {L.cell("c", &Other), false, L.cell("d", Page.page(1), true)}};
  L.cell("null", nullptr, true);
  L.cell("straddling", reinterpret_cast<char *>(Page.page(1)) - 2, true);
  EXPECT_TRUE(launch(L));
  EXPECT_TRUE(Copy == 8 && Other == 0);
}

TEST_F(Fallback, RefusesToWriteACell) {
  L.cell("n", &Data[3]);
  EXPECT_FALSE(launch(L));
  EXPECT_TRUE(saidOnly("writes the memory of 'n'"));
}

TEST_F(Fallback, RespectsTheRoundingMode) {
  L.Plan.UsesFloat = true;
  std::fesetround(FE_UPWARD);
  EXPECT_FALSE(launch(L));
  std::fesetround(FE_TONEAREST);
  EXPECT_TRUE(saidOnly("rounding mode"));
  EXPECT_TRUE(launch(L));
}

TEST_F(Fallback, RejectsAnotherVersionOfTheInterface) {
  ++*const_cast<char *>(L.encoded());
  EXPECT_NE(fatalError().find("compile it again"), std::string::npos);
}

TEST_F(Fallback, PassesOverADeviceWithoutDouble) {
  Cuda.Info.HasDouble = false;
  L.Plan.UsesDouble = true;
  EXPECT_TRUE(launch(L));
  EXPECT_TRUE(saidOnly("runs on opencl:0 (Fake) instead: cuda:0: the device has no double"));
}

TEST_F(Fallback, UsesADriverForTheCpuOnlyWhenItIsNamed) {
  Cuda.Installed = OpenCL.Info.IsGpu = false;
  EXPECT_FALSE(launch(L) || launch(L));
  EXPECT_TRUE(saidOnly("opencl:0: not a GPU"));
}

TEST_F(Fallback, SaysThatThereIsNoDriver) {
  Cuda.Installed = OpenCL.Installed = false;
  EXPECT_FALSE(launch(L));
  EXPECT_TRUE(saidOnly("runs sequentially: cuda: no driver; opencl: no driver"));
}

TEST_F(Fallback, ListsTheDevicesIfTheNamedOneIsMissing) {
  Chosen.Device = parseDevice("cuda:1");
  EXPECT_NE(fatalError().find("\n  opencl:0    Fake (GPU"), std::string::npos);
}

TEST_F(Fallback, TriesAgainAfterALackOfMemoryOnly) {
  Chosen.Device = parseDevice("cuda");
  for (const char *Method : {"allocate", "launch"}) {
    Cuda.Failing = Method;
    EXPECT_FALSE(launch(L));
    Cuda.Failing.clear();
    EXPECT_EQ(launch(L), Method == std::string("allocate"));
  }
}

TEST_F(Fallback, StopsIfADeviceFailsHalfwayThroughItsResults) {
  // One thread fetches these in three pieces, and has stored the first when it asks for the last.
  std::vector<int> Results(250'000);
  TestLoop Long(Results.size());
  Long.write(Long.array("results", Results.data()));
  Long.Body = [&](Memory &M, std::int64_t I) { M.store(0, &Results[I], 1); };
  Cuda.Failing = "fetch";
  Cuda.Grace = 3;
  EXPECT_NE(fatalError(Long).find("only copy of some results"), std::string::npos);
}

TEST_F(Fallback, PassesOverAStrategyThatNeedsTooMuchLocalMemory) {
  Chosen.Log = LogLevel::Launches;
  Chosen.Gpu.Effort = Tuning::Always;
  TestLoop Tuned(100);
  Tuned.Plan.Kernels.push_back({"tuned", {}});
  Tuned.Plan.Kernels[1].Params = Tuned.params() = {{abi::ParamKind::Scratch}};
  Tuned.Plan.Strategies.insert(
      Tuned.Plan.Strategies.begin(),
      {.Assumes = {.Condition = TestLoop::CountNode}, .Steps = {Tuned.stepOf(1)}});
  for (auto [Bytes, Kernel] : {std::pair{32 << 10, "kernel tuned"}, {16 << 10, "kernel body"}}) {
    Instance.reset();
    Thread = nullptr;
    Lines.clear();
    Cuda.Info.LocalBytes = Bytes;
    EXPECT_TRUE(launch(Tuned));
    EXPECT_TRUE(saidOnly(Kernel));
  }
}

TEST_F(Fallback, SlicesALongLaunchOnlyUnderAWatchdog) {
  constexpr std::uint64_t Count = 100'000;
  std::vector<int> Many = iota(Count);
  TestLoop Long(Count);
  Array A = Long.array("a", Many.data());
  Long.read(A);
  Long.write(A);
  // A tenth of a millisecond for each iteration.
  Long.Plan.Native.Arguments = {TestLoop::CountNode};
  Long.Plan.Native.Costs = {{.Ticks = 100'000 * abi::TicksPerNanosecond}};
  Long.Body = [&](Memory &M, std::int64_t I) { M.store(1, &Many[I], M.load(0, &Many[I]) + 1); };
  OpenCL.Info.MayHaveWatchdog = true;
  for (const char *Name : {"cuda", "opencl"}) {
    Instance.reset();
    Thread = nullptr;
    Chosen.Device = parseDevice(Name);
    EXPECT_TRUE(launch(Long));
  }
  EXPECT_EQ(Cuda.Calls["launch"], 1U);
  EXPECT_GT(OpenCL.Calls["launch"], 1U);
  for (std::uint64_t I = 0; I < Count; ++I)
    ASSERT_EQ(Many[I], static_cast<int>(I) + 2);
}

TEST_F(Fallback, KeepsAnIterationThatWouldOutlastTheWatchdogOffTheGpu) {
  L.Plan.Native.Arguments = {TestLoop::CountNode};
  L.Plan.Native.Costs = {{.Ticks = 1}, {.Ticks = 10'000'000 * abi::TicksPerNanosecond}};
  Cuda.Info.MayHaveWatchdog = true;
  EXPECT_FALSE(launch(L));
  EXPECT_TRUE(saidOnly("longer than the GPU's watchdog allows"));
  EXPECT_EQ(Cuda.Calls["launch"], 0U);
}

TEST_F(Fallback, LogsEachLaunch) {
  Chosen.Log = LogLevel::Launches;
  EXPECT_TRUE(launch(L));
  EXPECT_TRUE(saidOnly(
      "loop.c:7: launch: cuda:0 (Fake), kernel body, 4 groups of 32, 400 bytes to the device, "
      "400 bytes to the host"));
}

TEST_F(Fallback, ProfilesAFileWhoseNameIsNotUtf8) {
  L.Plan.File = "caf\xE9.c";
  Chosen.Outputs.Profile = "unused";
  EXPECT_TRUE(launch(L));
  std::string Text = formatProfile(Instance->profile());
  for (const char *Part : {"caf\uFFFD.c", R"("cuda": 1)", R"("kernel_seconds": 0.25)"})
    EXPECT_NE(Text.find(Part), std::string::npos) << Text;
}

TEST_P(FailingDevice, LeavesTheLoopToTheNext) {
  Cuda.Failing = GetParam();
  EXPECT_TRUE(launch(L) && launch(L));
  EXPECT_EQ(Data[99], 101);
  EXPECT_TRUE(saidOnly(concat("instead: cuda:0: ", GetParam(), " failed")));
}

TEST_P(FailingDevice, LeavesMemoryUnchangedForTheOriginalLoop) {
  Chosen.Device = parseDevice("opencl");
  OpenCL.Failing = GetParam();
  EXPECT_FALSE(launch(L));
  EXPECT_EQ(Data, iota(101));
  EXPECT_TRUE(saidOnly(concat("runs sequentially: opencl:0: ", GetParam(), " failed")));
}

INSTANTIATE_TEST_SUITE_P(, FailingDevice,
                         testing::Values("open", "build", "allocate", "openChannel", "send",
                                         "launch", "finish", "fetch"),
                         [](const auto &Info) { return Info.param; });

TEST(Settings, ForgiveCaseAndSpaces) {
  EXPECT_EQ(parseDevice(" OpenCL:2 ").Named, "opencl");
  EXPECT_EQ(parseDevice(" OpenCL:2 ").Index, 2U);
  EXPECT_TRUE(parseDevice("Sequential\n").Sequential);
  EXPECT_FALSE(!parseDevice("").isAuto() || !parseDevice("AUTO").isAuto());
  EXPECT_EQ(parseLogLevel(" Off"), LogLevel::Off);
}

TEST(Settings, ReadSizesAsPeopleWriteThem) {
  EXPECT_EQ(parseMemoryLimit("256K"), 256U << 10);
  EXPECT_EQ(parseMemoryLimit(" 4g "), 4ULL << 30);
  EXPECT_EQ(parseMemoryLimit("1.5 GiB"), 3ULL << 29);
  EXPECT_EQ(parseMemoryLimit("512mb"), 512U << 20);
  EXPECT_EQ(parseMemoryLimit("4096"), 4096U);
  EXPECT_EQ(parseMemoryLimit(""), 0U);
  for (const char *Value : {"0", "-1G", "G", "4X", "4GG", "1e9", "nan", "inf", "99999999999T"})
    EXPECT_THROW(parseMemoryLimit(Value), FatalError) << Value;
}

TEST(Settings, ReadTimesAsPeopleWriteThem) {
  EXPECT_EQ(parseSliceTime(" 50 MS"), 0.05);
  EXPECT_EQ(parseSliceTime("0.5s"), 0.5);
  EXPECT_EQ(parseSliceTime("Off"), 0);
  EXPECT_EQ(parseSliceTime(""), std::nullopt);
  for (const char *Value : {"50", "0s", "-1s", "ms", "1h", "infs"})
    EXPECT_THROW(parseSliceTime(Value), FatalError) << Value;
}

TEST(Settings, RejectMistypedValues) {
  for (const char *Value :
       {"gpu", "cpu:0", "cuda:", "cuda:-1", "cuda:1x", "auto:0", "cuda:9999999999"})
    EXPECT_THROW(parseDevice(Value), FatalError) << Value;
  EXPECT_THROW(parseLogLevel("on"), FatalError);
}

} // namespace parloop::runtime::test

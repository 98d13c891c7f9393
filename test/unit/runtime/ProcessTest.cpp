// libparloop.so on real drivers, each test in a process of its own.
#include "TestLoop.h"
#include "parloop/abi/Launch.h"

#include <algorithm>
#include <cfenv>
#include <csignal>
#include <dlfcn.h>
#include <fstream>
#include <gtest/gtest.h>
#include <sys/wait.h>
#include <thread>

namespace parloop::runtime::test {

static constexpr const char *OpenCL = R"(
kernel void body(global char *data, long offset, ulong n) {
  for (ulong i = get_global_id(0); i < n; i += get_global_size(0))
    ((global int *)(data + offset))[i] += 1;
})";

static constexpr const char *Ptx = R"(
.version 7.0
.target sm_70
.address_size 64
.visible .entry body(.param .u64 data, .param .u64 offset, .param .u64 n) {
  .reg .pred done;
  .reg .b32 thread, size, group, groups, value;
  .reg .b64 base, shift, count, i, step, at;
  ld.param.u64 base, [data]; ld.param.u64 shift, [offset]; ld.param.u64 count, [n];
  add.u64 base, base, shift;
  mov.u32 thread, %tid.x; mov.u32 size, %ntid.x; mov.u32 group, %ctaid.x; mov.u32 groups, %nctaid.x;
  cvt.u64.u32 i, thread; mad.wide.u32 i, group, size, i; mul.wide.u32 step, groups, size;
Next:
  setp.ge.u64 done, i, count; @done ret;
  mad.lo.u64 at, i, 4, base;
  ld.global.u32 value, [at]; add.u32 value, value, 1; st.global.u32 [at], value;
  add.u64 i, i, step; bra Next;
})";

/// Ends the child process, where GoogleTest's assertions would go unheard.
#define REQUIRE(CONDITION)                                                                         \
  if (!(CONDITION))                                                                                \
  std::fprintf(stderr, "line %d: %s\n", __LINE__, #CONDITION), _exit(99)

/// Adds 1 to some numbers, and checks them. Returns whether a device did it.
static bool increment(std::size_t Count = 1000, const char *Damage = "") {
  std::vector<int> Data(Count + 2, 5);
  TestLoop L(Count);
  Array A = L.array("a", &Data[1]);
  L.read(A);
  L.write(A);
  L.params() = {{abi::ParamKind::Buffer},
                {abi::ParamKind::Offset},
                {abi::ParamKind::Scalar, TestLoop::CountNode}};
  L.Plan.Images = {{abi::ImageFormat::OpenCL, std::string(OpenCL) + Damage},
                   {abi::ImageFormat::Ptx, std::string(Ptx) + Damage}};
  const char *Plan = L.encoded();
  errno = EDOM;
  bool Ran = parloop_launch(Plan, L.Slots.data()) == abi::Launched;
  REQUIRE(errno == EDOM);
  REQUIRE(Data.front() == 5 && Data.back() == 5);
  REQUIRE(std::ranges::count(Data, 6) == std::ptrdiff_t(Ran ? Count : 0));
  return Ran;
}

static void expectExit(const char *Device, void (*Main)(), int Status, const std::string &Errors) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  auto Run = [&] {
    setenv("PARLOOP_DEVICE", Device, 1);
    unsetenv("PARLOOP_LOG");
    Main();
    std::exit(0);
  };
  EXPECT_EXIT(Run(), testing::ExitedWithCode(Status), Errors);
}

namespace {

class Process : public testing::TestWithParam<const char *> {
protected:
  void SetUp() override {
    if (GetParam() == std::string("cuda") && access("/dev/nvidiactl", F_OK) != 0)
      GTEST_SKIP() << "no NVIDIA GPU";
  }
  static void expect(void (*Main)(), const std::string &Errors = "^$") {
    expectExit(GetParam(), Main, 0, Errors);
  }
};

} // namespace

TEST_P(Process, RunsSmallAndLargeLoops) {
  expect([] { REQUIRE(increment(1) && increment(1000) && increment(5'000'001)); });
}

TEST_P(Process, RunsLoopsFromSeveralThreads) {
  expect([] {
    std::jthread Threads[4];
    for (std::jthread &Thread : Threads)
      Thread = std::jthread([] {
        for (int Turn = 0; Turn < 20; ++Turn)
          REQUIRE(increment());
      });
  });
}

TEST_P(Process, RunsOnASmallStack) {
  expect([] {
    setenv("POCL_KERNEL_CACHE", "0", 1);
    pthread_attr_t Attributes;
    pthread_attr_init(&Attributes);
    pthread_attr_setstacksize(&Attributes, 64 << 10);
    pthread_t Thread;
    auto *Main = +[](void *) -> void * {
      REQUIRE(increment());
      return nullptr;
    };
    REQUIRE(pthread_create(&Thread, &Attributes, Main, nullptr) == 0);
    pthread_join(Thread, nullptr);
  });
}

TEST_P(Process, SurvivesAKernelThatDoesNotBuild) {
  expect([] { REQUIRE(!increment(10, " oops") && increment()); },
         "loop.c:7: warning: loop runs sequentially: .*cannot build the kernel");
}

TEST_P(Process, KeepsTheProgramsState) {
  expect([] {
    setenv("POCL_KERNEL_CACHE", "0", 1);
    auto *Handler = +[](int) {};
    std::signal(SIGINT, Handler);
    std::signal(SIGFPE, Handler);
    std::srand(3);
    int First = std::rand();
    std::srand(3);
    std::fesetround(FE_UPWARD);
    std::feclearexcept(FE_ALL_EXCEPT);
    REQUIRE(increment());
    REQUIRE(std::fegetround() == FE_UPWARD && std::fetestexcept(FE_ALL_EXCEPT) == 0);
    REQUIRE(std::rand() == First);
    REQUIRE(std::signal(SIGINT, SIG_DFL) == Handler && std::signal(SIGFPE, SIG_DFL) == Handler);
    REQUIRE(std::signal(SIGTERM, SIG_DFL) == SIG_DFL && std::signal(SIGSEGV, SIG_DFL) == SIG_DFL);
  });
}

TEST_P(Process, RunsSequentiallyInAChildOfADriver) {
  expect(
      [] {
        for (bool Started : {false, true}) {
          if (fork() == 0)
            std::exit(increment() == Started);
          int Status = -1;
          REQUIRE(wait(&Status) > 0 && Status == 0);
          REQUIRE(increment());
        }
      },
      "^loop.c:7: warning: loop runs sequentially: this process was forked[^\n]*\n$");
}

TEST_P(Process, ProfilesLoopsInExitHandlers) {
  // The child runs this test from its start, and must keep the name that it inherits.
  std::string Path = testing::TempDir() + "parloop-exit-" + std::to_string(getpid()) + ".json";
  setenv("TEST_PROFILE", Path.c_str(), 0);
  expect(
      [] {
        setenv("PARLOOP_PROFILE", std::getenv("TEST_PROFILE"), 1);
        std::atexit([] { increment(10, "\n"); });
        REQUIRE(increment());
        std::atexit([] { REQUIRE(increment()); });
      },
      "^$|runs sequentially: .*the program is exiting");
  std::string Text;
  std::getline(std::ifstream(Path), Text, '\0');
  std::remove(Path.c_str());
  unsetenv("TEST_PROFILE");
  EXPECT_TRUE(Text.find(R"("sequential": 1)") != std::string::npos ||
              Text.find(GetParam() + std::string("\": 3")) != std::string::npos)
      << Text;
}

INSTANTIATE_TEST_SUITE_P(, Process, testing::Values("opencl", "cuda"),
                         [](const auto &Info) { return Info.param; });

TEST(Library, StopsAtAMistypedDevice) {
  expectExit("gpu", [] { increment(); }, 1, "valid values are auto, cuda");
}

TEST(Library, ListsTheDevicesIfTheNamedOneIsMissing) {
  expectExit("opencl:99", [] { increment(); }, 1, "opencl:99, which is not there.*sequential");
}

TEST(Library, ReportsEachFailureOfTheCudaDriver) {
  static const char *Failing;
  auto *Main = +[] {
    setenv("MOCK_CUDA_FAIL", Failing, 1);
    REQUIRE(dlopen(MOCK_CUDA, RTLD_NOW));
    REQUIRE(!increment() && !increment());
  };
  for (const char *Function :
       {"CtxCreate", "CtxPushCurrent", "StreamCreate", "LinkAddData", "MemAlloc", "MemHostAlloc",
        "MemcpyHtoDAsync", "LaunchKernel", "StreamSynchronize", "MemcpyDtoHAsync"}) {
    Failing = Function;
    expectExit("cuda", Main, 0, "runs sequentially: cuda:0: cannot .*CUDA error 2: out of memory");
  }
  Failing = "Init";
  expectExit("cuda", Main, 1, "none: cannot start the driver");
}

} // namespace parloop::runtime::test

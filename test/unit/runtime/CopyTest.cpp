// Which bytes cross the bus, and which host bytes are touched.
#include "FakeDevice.h"
#include "runtime/memory/Strided.h"

#include <random>
#include <set>
#include <sys/mman.h>

namespace parloop::runtime::test {

using Copies = FakeDeviceTest;
static constexpr std::int64_t PerPage = FencedPages::IntsPerPage;

/// `out[To] = in[From] + 1`, where the guard of either subscript is \p Taken.
static TestLoop increment(std::uint64_t Count, int *Out, Subscript To, int *In, Subscript From,
                          const std::function<bool(std::int64_t)> &Taken = nullptr) {
  TestLoop L(Count);
  L.read(L.array("in", In), From);
  L.write(L.array("out", Out), To);
  L.Body = [=](Memory &M, std::int64_t I) {
    if (!Taken || Taken(I))
      M.store(1, Out + *To.Scale * I + To.Shift, M.load(0, In + *From.Scale * I + From.Shift) + 1);
  };
  return L;
}

TEST_F(Copies, DoNotUploadWhatIsOverwritten) {
  auto In = iota(1000), Out = iota(1000);
  TestLoop L = increment(1000, Out.data(), {}, In.data(), {});
  ASSERT_TRUE(launch(L));
  EXPECT_EQ(Out[999], 1000);
  EXPECT_EQ(record().Used.BytesToDevice, 4000U);
  EXPECT_EQ(record().Used.BytesToHost, 4000U);
  EXPECT_TRUE(Lines.empty());
}

TEST_F(Copies, GiveAliasesOneBuffer) {
  auto A = iota(100);
  TestLoop L(99);
  L.write(L.array("p", &A[1]));
  L.read(L.array("q", A.data()), {1, 1});
  L.write({0});
  L.Body = [&](Memory &M, std::int64_t I) {
    M.store(0, &A[I + 1], 20);
    M.store(2, &A[I + 1], M.load(1, &A[I + 1]) + 1);
  };
  ASSERT_TRUE(launch(L));
  EXPECT_EQ(std::ranges::count(A, 21), 99);
}

TEST_F(Copies, LeaveTheBytesBetweenWritesToOtherThreads) {
  for (Subscript To : {Subscript{2}, Subscript{2, 0, true}}) {
    auto In = iota(3000), Out = iota(6000);
    TestLoop L = increment(3000, Out.data(), To, In.data(), {}, [&](std::int64_t I) {
      Out[2 * I + 1] = -1;
      return true;
    });
    ASSERT_TRUE(launch(L));
    for (int I = 0; I < 6000; ++I)
      ASSERT_EQ(Out[I], I % 2 ? -1 : I / 2 + 1);
  }
}

TEST_F(Copies, NeverStoreToReadOnlyMemoryThatTheLoopSkips) {
  FencedPages Out(2);
  Out.protect(1, PROT_READ);
  auto In = iota(2 * PerPage);
  TestLoop L = increment(2 * PerPage, Out.page(0), Perhaps, In.data(), {},
                         [](std::int64_t I) { return I < PerPage; });
  ASSERT_TRUE(launch(L));
  EXPECT_EQ(Out.page(1)[-1], PerPage);
}

TEST_F(Copies, StepOverInaccessibleGaps) {
  FencedPages Data(5);
  Data.protect(1, PROT_NONE);
  Data.protect(3, PROT_NONE);
  *Data.page(4) = 41;
  TestLoop Strided = increment(3, Data.page(0), {2 * PerPage, 1}, Data.page(0), {2 * PerPage});
  ASSERT_TRUE(launch(Strided));
  EXPECT_EQ(Data.page(4)[1], 42);

  TestLoop FarApart(PerPage);
  Array A = FarApart.array("a", Data.page(0));
  FarApart.read(A, {1, 4 * PerPage});
  FarApart.write(A);
  FarApart.Body = [&](Memory &M, std::int64_t I) {
    M.store(1, Data.page(0) + I, M.load(0, Data.page(4) + I));
  };
  ASSERT_TRUE(launch(FarApart));
  EXPECT_EQ(Data.page(0)[1], 42);
}

TEST_F(Copies, RefuseAWideRangeThatIsUnreadable) {
  FencedPages In(1);
  auto Out = iota(PerPage + 1);
  TestLoop L = increment(PerPage + 1, Out.data(), {}, In.page(0), Perhaps);
  EXPECT_FALSE(launch(L));
  EXPECT_TRUE(saidOnly("'in[...]' (line 8) may read includes unreadable memory"));
}

TEST_F(Copies, TrustNoRangeInALoopWithExits) {
  FencedPages In(1);
  auto Out = iota(PerPage + 1);
  TestLoop L = increment(PerPage + 1, Out.data(), {}, In.page(0), {});
  L.Plan.Exits = {"an assertion fails"};
  EXPECT_FALSE(launch(L));
}

TEST_F(Copies, SpanManyChunksAndThreads) {
  constexpr int Count = 7, Stride = 600'001;
  auto In = iota(Count * Stride), Out = In;
  TestLoop L(Count * Stride);
  L.read(L.array("in", In.data()));
  L.write(L.array("out", Out.data()), Perhaps);
  L.Body = [&](Memory &M, std::int64_t I) {
    if (I % Stride == 0)
      M.store(1, &Out[I], -M.load(0, &In[I]));
  };
  ASSERT_TRUE(launch(L));
  for (int I = 0; I < Count; ++I)
    In[I * Stride] *= -1;
  EXPECT_TRUE(In == Out);
}

TEST_F(Copies, ReuseDeviceMemoryAndGiveItUpUnderPressure) {
  Cuda.Info.MemoryBytes = 1 << 20;
  auto Data = iota(250'000);
  TestLoop L = increment(50'000, Data.data(), {}, Data.data(), {});
  ASSERT_TRUE(launch(L));
  unsigned Allocations = Cuda.Calls["allocate"];
  ASSERT_TRUE(launch(L));
  EXPECT_EQ(Cuda.Calls["allocate"], Allocations);
  L.Slots[0] = Data.size();
  ASSERT_TRUE(launch(L));
  EXPECT_EQ(Cuda.Calls["launch"], 3U);
}

TEST(HostMemory, FindsWhereReadableMemoryEnds) {
  for (std::size_t Count : {1, 2, 3, 700}) {
    FencedPages Data(Count);
    std::uint64_t Begin = addressOf(Data.page(0)), End = addressOf(Data.page(Count));
    EXPECT_TRUE(isReadable({Begin, End}));
    EXPECT_EQ(readablePrefix({Begin + 5, End + (1ULL << 40)}), End - Begin - 5);
    EXPECT_EQ(readablePrefix({Begin - 1, End}), 0U);
    char Copy[2];
    EXPECT_FALSE(copyIfReadable(Copy, {End - 1, End + 1}));
  }
  EXPECT_FALSE(isReadable({0, 8}));
  EXPECT_FALSE(isReadable({UINT64_MAX - 8, UINT64_MAX}));
}

TEST(HostMemory, FindsThatAFileEndsBeforeItsMapping) {
  std::FILE *File = std::tmpfile();
  ASSERT_EQ(ftruncate(fileno(File), 4096), 0);
  void *View = mmap(nullptr, 1 << 16, PROT_READ, MAP_SHARED, fileno(File), 0);
  EXPECT_EQ(readablePrefix({addressOf(View), addressOf(View) + (1 << 16)}), 4096U);
  munmap(View, 1 << 16);
  std::fclose(File);
}

TEST(HostMemory, CopiesAtEveryAlignment) {
  std::string From(10000, 0), Blank(10100, '.');
  std::ranges::generate(From, [N = 0]() mutable { return 'a' + N++ % 23; });
  for (std::size_t Size : {0, 1, 7, 37, 2048, 4097, 9999}) {
    for (std::size_t At = 0; At < 70; At += 3) {
      std::string Wanted = std::string(Blank).replace(At, Size, From, 1, Size);
      std::string Copied = Blank, Changed = Blank;
      copyBytes(&Copied[At], &From[1], Size);
      storeChanges(&Changed[At], &From[1], Blank.data(), Size, 1U << At % 4);
      ASSERT_TRUE(Copied == Wanted && Changed == Wanted);
    }
  }
}

TEST(Strided, ListsAndCoversTheRuns) {
  std::mt19937 Random(1);
  for (int Trial = 0; Trial < 300; ++Trial) {
    Footprint Print;
    Print.Run = 1 + Random() % 9;
    std::set<std::uint64_t> Starts = {0};
    for (std::uint64_t Stride = Print.Run, D = Random() % 4; D > 0; --D) {
      Stride += 1 + Random() % (Trial % 2 ? 20 : 6000);
      Print.Dimensions.push_back({Stride, 2 + Random() % 3});
      for (std::uint64_t Start : std::set(Starts))
        for (std::uint64_t Step = 0; Step < Print.Dimensions.back().Count; ++Step)
          Starts.insert(Start + Step * Stride);
    }
    std::uint64_t Begin = 0x10000 + Random() % HostPageSize;
    Print.Hull = {Begin, Begin + *Starts.rbegin() + Print.Run};
    std::vector<ByteRange> Runs;
    for (std::uint64_t Start : Starts)
      Runs.push_back({Begin + Start, Begin + Start + Print.Run});
    ASSERT_TRUE(listRuns(Print).value() == RangeSet(Runs));
    RangeSet Cover = coverRuns(Print).value(), Touched(Runs);
    ASSERT_TRUE((Touched - Cover).empty());
    ASSERT_TRUE(Cover.alignedTo(HostPageSize) == Touched.alignedTo(HostPageSize));
  }
}

} // namespace parloop::runtime::test

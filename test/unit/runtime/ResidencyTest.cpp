// What stays on the device between the launches of checked code.
#include "FakeDevice.h"

#include <deque>
#include <random>
#include <sys/mman.h>

namespace parloop::runtime::test {

namespace {

ByteRange bytesOf(const int *First, std::size_t Count = 1) {
  return {addressOf(First), addressOf(First + Count)};
}

/// `++data[i]`.
TestLoop bump(int *Data, std::uint64_t Count, Subscript At = {}) {
  TestLoop L(Count);
  Array A = L.array("data", Data);
  L.read(A, At);
  L.write(A, At);
  L.Body = [=](Memory &M, std::int64_t I) {
    int *Element = Data + *At.Scale * I;
    M.store(1, Element, M.load(0, Element) + 1);
  };
  return L;
}

class Resident : public FakeDeviceTest {
protected:
  /// A kernel with no status buffer need not be waited for.
  Resident() { Bump.params() = {{abi::ParamKind::Buffer}, {abi::ParamKind::Offset}}; }

  bool keep(TestLoop &L) { return launch(L, /*CallerIsChecked=*/true); }
  int read(const int &Element) {
    Thread->claimAround(bytesOf(&Element), Intent::Read, {});
    return Element;
  }
  void write(int &Element, int Value) {
    Thread->claimAround(bytesOf(&Element), Intent::Overwrite, {});
    Element = Value;
  }
  const Usage &used() { return record().Used; }

  std::vector<int> Data = iota(10000);
  TestLoop Bump = bump(Data.data(), Data.size());
};

} // namespace

TEST_F(Resident, CopiesOnceEachWayAndDoesNotWait) {
  ASSERT_TRUE(keep(Bump));
  unsigned Waits = Cuda.Calls["finish"];
  for (int Step = 1; Step < 50; ++Step)
    ASSERT_TRUE(keep(Bump));
  EXPECT_EQ(Cuda.Calls["finish"], Waits);
  Thread->wait();
  EXPECT_FALSE(Cuda.Busy);
  EXPECT_EQ(Data[7], 7);
  Thread->barrier({});
  EXPECT_EQ(Data[7], 57);
  EXPECT_EQ(used().BytesToDevice + used().BytesToHost, 80000U);
  EXPECT_EQ(Thread->filter(), nullptr);
}

TEST_F(Resident, MovesLittleForOneElement) {
  ASSERT_TRUE(keep(Bump));
  EXPECT_EQ(read(Data[5000]), 5001);
  write(Data[70], -5);
  ASSERT_TRUE(keep(Bump));
  EXPECT_EQ(read(Data[70]), -4);
  EXPECT_EQ(used().BytesToDevice, 40004U);
  EXPECT_EQ(used().BytesToHost, 128U);
}

TEST_F(Resident, FetchesAScanInFewCopies) {
  ASSERT_TRUE(keep(Bump));
  for (int I = 0; I < 10000; ++I)
    ASSERT_EQ(read(Data[I]), I + 1);
  EXPECT_LE(Cuda.Calls["fetch"], 15U);
}

TEST_F(Resident, FetchesTheSamePlacesInOneCopy) {
  for (int Step = 1; Step <= 200; ++Step) {
    ASSERT_TRUE(keep(Bump));
    for (int I = 0; I < 10000; I += 500)
      ASSERT_EQ(read(Data[I]), I + Step);
  }
  EXPECT_LE(Cuda.Calls["fetch"], 2 * 200U);
  EXPECT_LE(used().BytesToHost, 200 * 20 * 64U);
}

TEST_F(Resident, FetchesAllAtOnceOnlyWhileTheHostReadsAllOver) {
  std::mt19937 Random(1);
  auto Run = [&](int Steps, int Reads) {
    Cuda.Calls["fetch"] = 0;
    std::uint64_t Before = used().BytesToHost;
    for (int Step = 0; Step < Steps && keep(Bump); ++Step)
      for (int Left = Reads; Left != 0; --Left)
        read(Data[Random() % Data.size()]);
    return used().BytesToHost - Before;
  };
  ASSERT_TRUE(keep(Bump));
  EXPECT_LE(Run(100, 500), 101 * 40000U);
  EXPECT_LE(Cuda.Calls["fetch"], 250U);
  Run(64, 2);
  EXPECT_LE(Run(100, 2), 100 * 2 * 64U);
}

TEST_F(Resident, UploadsTheRestOfAnArrayThatGoesUpInPieces) {
  constexpr std::size_t Rows = 64, Width = 4096;
  std::vector<int> Matrix = iota(Rows * Width);
  for (std::size_t Step = 0; Step < 100; ++Step) {
    std::size_t Column = (Step + 99) % 100;
    TestLoop L = bump(&Matrix[Column], Rows, {Width});
    ASSERT_TRUE(keep(L));
  }
  EXPECT_LE(Cuda.Calls["send"], 30U);
  EXPECT_EQ(read(Matrix[Width + 99]), Width + 100);
  EXPECT_EQ(read(Matrix[Width + 100]), Width + 100);
}

TEST_F(Resident, DropsWhatIsDiscarded) {
  ASSERT_TRUE(keep(Bump));
  Thread->claim(bytesOf(Data.data(), Data.size()), Intent::Discard, {});
  Thread->barrier({});
  EXPECT_TRUE(Data == iota(10000) && used().BytesToHost == 0);
}

TEST_F(Resident, TracksFewRangesWhileScatteredPiecesAreFreed) {
  constexpr std::size_t Pieces = 50000;
  std::vector<int> Rows = iota(2 * Pieces), Order = iota(Pieces);
  std::ranges::shuffle(Order, std::mt19937(3));
  TestLoop BumpRows = bump(Rows.data(), Rows.size());
  ASSERT_TRUE(keep(BumpRows));
  std::size_t Most = 0;
  for (std::size_t Piece : Order) {
    Thread->claimAround(bytesOf(&Rows[2 * Piece]), Intent::Discard, {});
    Most = std::max(Most, Thread->present().count());
  }
  EXPECT_LE(Most, 2100U);
  Thread->barrier({});
  for (std::size_t Kept = 1; Kept < Rows.size(); Kept += 2)
    ASSERT_EQ(Rows[Kept], Kept + 1);
}

TEST_F(Resident, UndoesAnExitFromASnapshot) {
  TestLoop Failing = bump(Data.data() + 5000, 100);
  Failing.Plan.Exits = {"a throw"};
  Failing.Body = [Rest = Failing.Body](Memory &M, std::int64_t I) {
    I == 50 ? M.takeExit(0) : Rest(M, I);
  };
  TestLoop FirstPart = bump(Data.data(), 5070);
  ASSERT_TRUE(keep(FirstPart));
  EXPECT_FALSE(keep(Failing));
  ASSERT_TRUE(keep(Bump));
  EXPECT_EQ(read(Data[5060]), 5062);
  EXPECT_EQ(read(Data[5080]), 5081);
}

TEST_F(Resident, InspectsAgainOnlyWhenIndicesChange) {
  auto Index = iota(100), Out = iota(100);
  TestLoop Gather(100);
  Gather.readIndex(Gather.array("index", Index.data()));
  Gather.read(Gather.array("data", Data.data()), Anywhere);
  Gather.write(Gather.array("out", Out.data()));
  Gather.Body = [&](Memory &M, std::int64_t I) {
    M.store(2, &Out[I], M.load(1, &Data[M.load(0, &Index[I])]));
  };
  ASSERT_TRUE(keep(Gather));
  unsigned Inspections = Cuda.Calls["inspect"];
  ASSERT_TRUE(keep(Bump) && keep(Gather) && keep(Gather));
  EXPECT_EQ(Cuda.Calls["inspect"], Inspections);
  write(Index[3], 9000);
  ASSERT_TRUE(keep(Gather));
  EXPECT_EQ(read(Out[3]), 9001);
}

TEST_F(Resident, EvictsEveryThreadUnderPressure) {
  Cuda.Info.MemoryBytes = 100'000;
  auto Second = iota(10000), Third = iota(10000);
  TestLoop BumpSecond = bump(Second.data(), 10000), BumpThird = bump(Third.data(), 10000);
  ASSERT_TRUE(keep(Bump));
  Residency *First = std::exchange(Thread, nullptr);
  ASSERT_TRUE(keep(BumpSecond) && keep(BumpThird));
  EXPECT_TRUE(Data[1] == 2 && read(Second[1]) == 2 && read(Third[1]) == 2);
  Thread = First;
  ASSERT_TRUE(keep(Bump));
  EXPECT_EQ(read(Data[1]), 3);
  EXPECT_TRUE(Lines.empty());
}

TEST_F(Resident, TakesItsDataToTheNextDevice) {
  Cuda.Info.HasDouble = false;
  TestLoop Doubles = bump(Data.data(), 10);
  Doubles.Plan.UsesDouble = true;
  ASSERT_TRUE(keep(Bump) && keep(Doubles) && keep(Bump));
  EXPECT_EQ(OpenCL.Calls["launch"], 1U);
  EXPECT_EQ(read(Data[0]), 3);
}

TEST_F(Resident, StopsIfTheDeviceFailsWithTheOnlyCopy) {
  ASSERT_TRUE(keep(Bump) && keep(Bump));
  Cuda.Failing = "finish";
  EXPECT_THROW(read(Data[0]), FatalError);
}

TEST_F(Resident, NeverKeepsASharedMapping) {
  void *View = mmap(nullptr, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  TestLoop Shared = bump(static_cast<int *>(View), 100);
  ASSERT_TRUE(keep(Bump) && keep(Shared) && keep(Shared));
  EXPECT_EQ(*static_cast<int *>(View), 2);
  EXPECT_EQ(Thread->present(), RangeSet(bytesOf(Data.data(), Data.size())));
  munmap(View, 4096);
}

TEST_F(Resident, HoldsKeptRangesAcrossBarriers) {
  ASSERT_TRUE(launch(Bump));
  Thread->keep(bytesOf(Data.data(), 10));
  ASSERT_TRUE(launch(Bump) && launch(Bump));
  EXPECT_TRUE(Data[9] == 10 && Data[10] == 13);
  Thread->release(bytesOf(Data.data(), 10), {});
  EXPECT_EQ(Data[9], 12);
}

TEST_F(Resident, MatchesTheHostOverRandomSlices) {
  std::mt19937 Random(1);
  std::vector<int> Wanted = Data;
  for (int Step = 0; Step < 1500; ++Step) {
    std::size_t First = Random() % 9000, Count = 1 + Random() % 300, Stride = 1 + Random() % 3;
    if (Step % 100 == 99)
      Thread->barrier({});
    TestLoop L = bump(&Data[First], Count, {Stride, 0, Random() % 2 == 0});
    ASSERT_TRUE(keep(L));
    for (std::size_t I = 0; I < Count; ++I)
      ++Wanted[First + I * Stride];
    std::size_t At = Random() % 10000;
    ASSERT_EQ(read(Data[At]), Wanted[At]);
    At = Random() % 10000;
    write(Data[At], Wanted[At] = Step % 5);
  }
  Thread->barrier({});
  EXPECT_TRUE(Data == Wanted);
}

TEST_F(Resident, MatchesTheHostWhenLoopsRepeatBetweenClaims) {
  std::mt19937 Random(2);
  std::vector<int> Wanted = Data;
  constexpr std::size_t Count = 1500;
  std::deque<TestLoop> Loops;
  for (std::int64_t Stride = 1; Stride <= 6; ++Stride)
    Loops.push_back(bump(Data.data(), Count, {Stride, 0, Stride % 3 == 0}));
  for (int Step = 0; Step < 600; ++Step) {
    std::size_t Which = Random() % Loops.size();
    ASSERT_TRUE(keep(Loops[Which]));
    for (std::size_t I = 0; I < Count; ++I)
      ++Wanted[I * (Which + 1)];
    // Now and then more than are remembered.
    for (std::size_t Left = Step % 20 == 0 ? Random() % 300 : Random() % 3; Left != 0; --Left) {
      std::size_t At = Random() % Data.size();
      if (Step % 2 == 0)
        Thread->claim(bytesOf(&Data[At]), Intent::Write, {});
      ASSERT_EQ(read(Data[At]), Wanted[At]);
      if (Step % 2 == 0)
        Data[At] = Wanted[At] = Step;
    }
  }
  Thread->barrier({});
  EXPECT_TRUE(Data == Wanted);
}

TEST_F(Resident, LeavesWhatLiesBetweenScatteredUploads) {
  ASSERT_TRUE(keep(Bump));
  for (int I = 0; I < 10000; I += 50)
    Thread->claim(bytesOf(&Data[I]), Intent::Discard, {});
  ASSERT_TRUE(keep(Bump));
  EXPECT_EQ(read(Data[5000]), 5001);
  EXPECT_EQ(read(Data[5025]), 5027);
}

TEST_F(Resident, SurvivesAFailureAfterTheHostHasReadEverything) {
  Cuda.Info.IsGpu = false;
  Chosen.Device = parseDevice("cuda");
  ASSERT_TRUE(keep(Bump));
  Thread->claim(bytesOf(Data.data(), Data.size()), Intent::Read, {});
  Cuda.Failing = "finish";
  Cuda.Grace = Cuda.Calls["finish"];
  EXPECT_FALSE(keep(Bump));
  EXPECT_EQ(Data[7], 8);
}

} // namespace parloop::runtime::test

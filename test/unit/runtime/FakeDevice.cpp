#include "FakeDevice.h"

#include "parloop/abi/Launch.h"
#include "parloop/abi/Shadow.h"

#include <bit>
#include <cstring>
#include <numeric>

namespace parloop::runtime::test {

using Bytes = std::vector<char>;

static std::array<FakeHardware *, 2> Machine;
static TestLoop *Running;

static Bytes &bytesOf(std::uint64_t Handle) { return *std::bit_cast<Bytes *>(Handle); }

static void call(FakeHardware &Hardware, const std::string &Method) {
  static std::mutex Mutex;
  std::lock_guard Lock(Mutex);
  if (++Hardware.Calls[Method] > Hardware.Grace && Method == Hardware.Failing)
    throw DeviceError{Method + " failed", Method == "allocate"};
}

namespace {

struct EndOfIteration {};

class FakeKernel final : public Memory {
public:
  FakeKernel(std::span<const Argument> Arguments, bool Inspects)
      : Plan(Running->Plan), Arguments(Arguments), Inspects(Inspects) {}

  /// Backwards, so that any dependence shows.
  void run() {
    bool IsRanged = 2 * Plan.Bases.size() + End < Arguments.size();
    for (Iteration = IsRanged ? number(End) : Running->count();
         Iteration-- > (IsRanged ? number(First) : 0);) {
      try {
        Running->Body(*this, Iteration);
      } catch (EndOfIteration) {
        continue;
      }
    }
  }

  void takeExit(unsigned Index) override {
    raise(abi::FirstExit + Index);
    throw EndOfIteration();
  }
  void accumulate(std::uint64_t Term) override { word(Status, 1) += Term; }

private:
  enum Table : std::uint8_t {
    Status,
    States,
    Shadow,
    PageTable,
    PageMisses,
    First,
    End,
    Mask,
    Windows
  };

  template <typename T> T &element(std::size_t Param, std::uint64_t Offset, std::size_t Size) {
    Bytes &Data = bytesOf(Arguments[Param].Bits);
    if (Offset >= Data.size() || Offset + Size > Data.size()) {
      ADD_FAILURE() << "out of bounds in parameter " << Param;
      throw EndOfIteration();
    }
    return *reinterpret_cast<T *>(Data.data() + Offset);
  }
  template <typename T = std::uint64_t> T &word(Table Which, std::uint64_t Index) {
    return element<T>(2 * Plan.Bases.size() + Which, Index * sizeof(T), sizeof(T));
  }
  void raise(std::uint64_t Stop) { word(Status, 0) = std::max(word(Status, 0), Stop); }

  std::uint64_t number(std::size_t Which) const {
    return Arguments[2 * Plan.Bases.size() + Which].Bits;
  }

  std::optional<std::uint64_t> translate(std::uint32_t Window, std::uint64_t Address) {
    std::uint64_t Key = abi::pageKey(Window, Address), Last = word(PageTable, 0);
    std::uint64_t Byte = Address % (1U << abi::PageShift);
    for (std::uint64_t Pair = abi::hashPage(Key); word(PageTable, 1 + 2 * (Pair & Last)); ++Pair) {
      std::uint64_t Entry = word(PageTable, 2 + 2 * (Pair & Last));
      if (word(PageTable, 1 + 2 * (Pair & Last)) == Key &&
          Byte - (Entry >> 16 & 0xFFFF) >= (Entry & 0xFFFF))
        return (Entry >> 32 << abi::PageShift) + Byte;
    }
    if (Inspects)
      word(PageMisses, 1 + (abi::hashPage(Key) & word(PageMisses, 0))) = Key;
    return std::nullopt;
  }

  /// The helper `visit_access`.
  bool visit(unsigned Index, std::uint64_t Address, std::uint64_t Stored) {
    std::uint64_t Size = Plan.Accesses[Index].Size;
    auto &Own = word<abi::AccessState>(States, Index);
    if (Address < Own.Begin || Address + Size > Own.End) {
      Own.SeenBegin = std::min(Own.SeenBegin, Address);
      Own.SeenEnd = std::max(Own.SeenEnd, Address + Size);
      return false;
    }
    for (std::uint64_t Byte = 0; Own.Claim && Byte < Size; Byte += 1ULL << Own.ShadowShift) {
      std::uint64_t Claim = Own.Claim + Iteration * Own.ClaimStep;
      if (Own.Owners == abi::ByEqualStores)
        Claim |= Stored >> 8 * Byte << (64 - (8 << Own.ShadowShift));
      std::uint64_t &Word = word(Shadow, ((Address + Byte) >> Own.ShadowShift) + Own.ShadowBias);
      std::uint64_t Next = abi::nextShadow(Word, Claim);
      if (Next == 0) {
        raise(abi::FirstConflict + Index);
        return false;
      }
      Word = Next;
    }
    return true;
  }

  void *locate(unsigned Index, const void *Pointer, std::uint64_t Stored) override {
    const abi::Access &A = Plan.Accesses[Index];
    const abi::Base &B = Plan.Bases[A.Base];
    std::uint64_t Address = addressOf(Pointer), Base = Running->Slots[Plan.Nodes[B.Address].Imm];
    std::size_t Window = Windows + 3 * std::size_t{A.Window};
    bool Inside = A.Window == abi::None || Address - Base - number(Window) < number(Window + 1);
    std::optional<std::uint64_t> Place = Address;
    if (B.Paged)
      Place = Inside ? Address + number(Window + 2) : translate(A.Window, Address);
    bool Allowed = B.Paged ? Place.has_value() : Inside;
    if (Inspects && Place && (!Allowed || (number(Mask) & abi::inspectionBit(Index))))
      Allowed = visit(Index, *Place, Stored);
    if (!Allowed) {
      raise(Inspects ? abi::Incomplete : abi::Missed);
      if (Inspects && A.IsIndex)
        throw EndOfIteration();
      return &(Scratch = 0);
    }
    std::uint64_t Offset = Place.value() + (B.Paged ? 0 : Arguments[2 * A.Base + 1].Bits - Base);
    EXPECT_EQ(Offset % 16, Address % 16);
    return &element<char>(2 * A.Base, Offset, A.Size);
  }

  const abi::Plan &Plan;
  std::span<const Argument> Arguments;
  bool Inspects;
  std::uint64_t Iteration = 0, Scratch = 0;
};

/// Copies as late as it may, so that a missing wait shows.
class FakeChannel final : public Channel {
public:
  FakeChannel(FakeHardware &Hardware, std::uint64_t Size, bool FollowsQueue)
      : Hardware(Hardware), FollowsQueue(FollowsQueue), Staged(Size) {}

  char *data() override { return Staged.data(); }
  void startSend(std::span<const Strip> To) override { start(To, /*Sends=*/true); }
  void startFetch(std::span<const Strip> From) override { start(From, /*Sends=*/false); }
  void wait() override {
    for (auto [To, From, Size] : std::exchange(Pending, {}))
      std::memcpy(To, From, Size);
  }

private:
  void start(std::span<const Strip> Strips, bool Sends) {
    call(Hardware, Sends ? "send" : "fetch");
    EXPECT_FALSE(!Pending.empty() || (Hardware.Busy && !FollowsQueue));
    EXPECT_LE(Strips.size(), MostStrips);
    for (auto [Memory, Offset, Size, Position] : Strips) {
      EXPECT_TRUE(Size != 0 && Position + Size <= Staged.size() && Offset + Size <= Memory.Size);
      char *There = bytesOf(Memory.Handle).data() + Offset, *Here = data() + Position;
      Pending.emplace_back(Sends ? There : Here, Sends ? Here : There, Size);
    }
  }

  FakeHardware &Hardware;
  bool FollowsQueue;
  Bytes Staged;
  std::vector<std::tuple<char *, char *, std::size_t>> Pending;
};

class FakeDevice final : public Device {
public:
  explicit FakeDevice(FakeHardware &Hardware) : Hardware(Hardware) { Info = Hardware.Info; }

  void open(bool) override { call(Hardware, "open"); }
  void *build(const Source &) override {
    call(Hardware, "build");
    return this;
  }
  Kernel findKernel(void *, const std::string &Name) override {
    return {.Handle = Name == "inspect" ? static_cast<void *>(&Hardware) : this,
            .SubGroupWidth = 32,
            .LocalBytes = Name == "tuned" ? 20U << 10 : 0};
  }

  std::vector<Parameter> parametersOf(const Kernel &, const Source &,
                                      const std::string &) override {
    return {};
  }
  void unload(void *, const Kernel &) noexcept override {}

  Buffer allocate(std::uint64_t Size) override {
    call(Hardware, "allocate");
    if (Hardware.Allocated + Size > Info.MemoryBytes)
      throw DeviceError{"out of memory", true};
    Hardware.Allocated += Size;
    Bytes &Data = Buffers.emplace_back(Size);
    std::memset(Data.data(), 0x5A, Size);
    return {addressOf(&Data), Size};
  }
  void release(Buffer Memory) noexcept override {
    Hardware.Allocated -= Memory.Size;
    bytesOf(Memory.Handle) = Bytes();
  }
  std::unique_ptr<Channel> openChannel(std::uint64_t Size, bool FollowsQueue) override {
    call(Hardware, "openChannel");
    return std::make_unique<FakeChannel>(Hardware, Size, FollowsQueue);
  }

  void zero(Buffer Memory, std::uint64_t Size) override {
    EXPECT_LE(Size, Memory.Size);
    std::memset(bytesOf(Memory.Handle).data(), 0, Size);
  }
  void copy(Buffer To, std::uint64_t ToOffset, Buffer From, std::uint64_t FromOffset,
            std::uint64_t Size) override {
    call(Hardware, "copy");
    ASSERT_TRUE(ToOffset + Size <= To.Size && FromOffset + Size <= From.Size);
    std::memcpy(&bytesOf(To.Handle)[ToOffset], &bytesOf(From.Handle)[FromOffset], Size);
  }
  void launch(const Kernel &Code, const Grid &, std::span<const Argument> Arguments,
              double &Seconds) override {
    call(Hardware, Code.Handle == this ? "launch" : "inspect");
    FakeKernel(Arguments, Code.Handle != this).run();
    Hardware.Busy = true;
    Seconds += 0.25;
  }
  void finish() override {
    Hardware.Busy = false;
    call(Hardware, "finish");
  }
  bool hasFinished() noexcept override { return true; }

private:
  FakeHardware &Hardware;
  std::list<Bytes> Buffers;
};

} // namespace

template <unsigned Kind> static std::vector<std::unique_ptr<Device>> findFakeDevices() {
  FakeHardware &Hardware = *Machine[Kind];
  call(Hardware, "find");
  if (!Hardware.Installed)
    throw DeviceError{"no driver"};
  std::vector<std::unique_ptr<Device>> Devices(Hardware.Count);
  for (auto &Each : Devices)
    Each = std::make_unique<FakeDevice>(Hardware);
  return Devices;
}

static constexpr Backend FakeBackends[] = {
    {"cuda", abi::ImageFormat::Ptx, findFakeDevices<0>},
    {"opencl", abi::ImageFormat::OpenCL, findFakeDevices<1>}};

FakeDeviceTest::FakeDeviceTest() { Machine = {&Cuda, &OpenCL}; }

bool FakeDeviceTest::launch(TestLoop &Marked, bool CallerIsChecked) {
  if (!Instance)
    Instance.emplace(Chosen, FakeBackends, [&](const std::string &L) { Lines.push_back(L); });
  if (!Thread)
    Thread = &Instance->Threads.add();
  Thread->resume();
  Running = &Marked;
  Caller By;
  By.Data = Thread;
  By.IsChecked = CallerIsChecked;
  return Instance->Launches.launch(Marked.encoded(), Marked.Slots.data(), By) == abi::Launched;
}

testing::AssertionResult FakeDeviceTest::saidOnly(std::string_view Part) const {
  if (Lines.size() == 1 && Lines[0].find(Part) != std::string::npos)
    return testing::AssertionSuccess();
  return testing::AssertionFailure() << "it said " << testing::PrintToString(Lines);
}

std::vector<int> iota(std::size_t Count) {
  std::vector<int> Numbers(Count);
  std::iota(Numbers.begin(), Numbers.end(), 0);
  return Numbers;
}

} // namespace parloop::runtime::test

#include "runtime/execute/library/GpuLibrary.h"
#include "runtime/execute/gpu/Capabilities.h"

#include <bit>

namespace parloop::runtime::library {

/// As in kernels/Common.cl.
static constexpr std::uint64_t GroupSize = 256, WordBytes = 8;

struct GpuLibrary::Program {
  std::vector<std::string> kernelNames() const {
    if (Name == "Sort")
      return {"sortTile", "countAll", "sortByDigit"};
    return {Name == "Scan" ? "scan" : "compact"};
  }

  std::string_view Name, Type;
  unsigned Items;
  std::string_view OpenCL, Ptx;
};

const GpuLibrary::Program &GpuLibrary::programFor(const Task &Call) {
  static const Program All[] = {
#include "runtime/Programs.inc"
  };
  constexpr std::string_view Words[] = {"uchar", "ushort", "uint", "ulong"};
  std::string_view Name = Call.isSum() ? "Scan" : Call.Mask ? "Compact" : "Sort";
  std::string_view Type = Words[std::countr_zero(Call.Mask ? Call.wordSize() : Call.OutputSize)];
  if (Call.addsFloats())
    Type = Call.OutputSize == 4 ? "float" : "double";
  return *std::ranges::find_if(All, [&](auto &P) { return P.Name == Name && P.Type == Type; });
}

void GpuLibrary::build(const Program &Wanted, Entry &Into) noexcept try {
  abi::Image Images[] = {{abi::ImageFormat::OpenCL, std::string(Wanted.OpenCL)},
                         {abi::ImageFormat::Ptx, std::string(Wanted.Ptx)}};
  Target.setUp([&] {
    void *Built = nullptr;
    Into.Kernels = Target.Driver->buildKernels({Images}, Built, Wanted.kernelNames());
  });
  if (std::ranges::min(Into.Kernels, {}, &Kernel::MaxGroupSize).MaxGroupSize < GroupSize)
    Into.Failure = concat("the device cannot run groups of ", GroupSize, " threads");
} catch (const DeviceError &Error) {
  Into.Failure = Error.Reason;
} catch (const std::bad_alloc &) {
  Into.Failure = "no host memory";
}

bool GpuLibrary::isBuilt(const Task &Call) {
  Entry &Own = Entries[&programFor(Call)];
  if (Own.Building && !Own.Building->hasEnded())
    return false;
  Own.Building = nullptr;
  return !Own.Kernels.empty() || !Own.Failure.empty();
}

void GpuLibrary::buildInBackground(const Task &Call) {
  const Program &Wanted = programFor(Call);
  Entry &Own = Entries[&Wanted];
  if (!isBuilt(Call) && !Own.Building)
    Own.Building = Builder.post([this, &Wanted, &Own] { build(Wanted, Own); });
}

/// The kernels of one call. It gets all its memory before it queues the first.
class GpuLibrary::Launch {
public:
  Launch(const Task &Call, Accelerator &Target, const Entry &Code, const Residency &Data,
         Usage &Used)
      : Call(Call), Target(Target), Code(Code), Data(Data), Used(Used),
        Tiles((Call.Count - 1) / (GroupSize * programFor(Call).Items) + 1) {}

  Outcome run() {
    Call.isSum() ? scan() : Call.Mask ? compact() : sort();
    return {.Device = Target.Label.c_str(), .Kernel = Last};
  }

  std::uint64_t tiles() const { return Tiles; }

private:
  struct Place {
    Buffer Memory;
    std::uint64_t Offset = 0;
  };

  Place placeOf(ByteRange Host) const {
    const Segment &S = Data.layout().overlapping(Host)[0];
    return {S.buffer(), Host.Begin - S.Origin};
  }

  /// A single tile has nobody to tell.
  Lease zeroedWords(std::uint64_t Count) {
    Lease Words = Target.Buffers.acquire(Count * WordBytes);
    if (Tiles > 1)
      Target.zero(*Words, Count * WordBytes);
    return Words;
  }

  void add(Place Where) {
    Arguments.insert(Arguments.end(), {{Where.Memory.Handle}, {Where.Offset}});
  }
  void add(const Lease &Words) { Arguments.push_back({(*Words).Handle}); }
  void add(std::unsigned_integral auto Value) { Arguments.push_back({Value, sizeof Value}); }
  void add(KeyOrder Order) {
    for (std::uint64_t Bits : {Order.Flip, Order.FlipNegative, Order.Shift})
      Arguments.push_back({Bits, Call.InputSize});
  }

  void queue(unsigned Number, std::string_view Name, std::uint64_t Groups, const auto &...Values) {
    Arguments.clear();
    (add(Values), ...);
    Target.launch(Code.Kernels[Number], {.Groups = {Groups, 1, 1}, .Shape = {GroupSize, 1, 1}},
                  Arguments, Used, Activity::Kernel, Last = Name);
  }

  void scan() {
    std::uint32_t IsExclusive = Call.Does == Task::Operation::ExclusiveSum;
    queue(0, "scan", Tiles, placeOf(Call.input()), Call.InputSize, Call.signBit(),
          placeOf(Call.output()), Call.Count, Call.Initial, IsExclusive,
          zeroedWords(2 * (Tiles + 1)));
  }

  void compact() {
    Place Output = placeOf(Call.output());
    // A group may read its elements after a later one has written.
    Lease Spare =
        Call.Input == Call.Output ? Target.Buffers.acquire(Call.output().size()) : Lease();
    queue(0, "compact", Tiles, placeOf(Call.input()), placeOf(Call.mask()),
          Spare ? Place{*Spare} : Output, Call.Count, Call.InputSize / Call.wordSize(), Call.Kept,
          zeroedWords(Tiles + 1));
    if (Spare)
      Target.copy(Output.Memory, Output.Offset, *Spare, 0, Call.output().size());
  }

  void sort() {
    auto Count = static_cast<std::uint32_t>(Call.Count);
    Place From = placeOf(Call.input());
    if (Tiles == 1)
      return queue(0, "sortTile", 1, From, Count, Call.order());
    std::uint32_t Passes = Call.InputSize;
    Lease Spare = Target.Buffers.acquire(Call.input().size());
    Lease Words = zeroedWords((1 + Passes + Tiles) * GroupSize);
    std::uint64_t Resident = Target.Driver->Info.ComputeUnits * Code.Kernels[1].ResidentGroups;
    queue(1, "countAll", std::min(Tiles, Resident), From, Count, Call.order(), Words);
    Place To = {*Spare};
    for (std::uint32_t Pass = 0; Pass < Passes; ++Pass, std::swap(From, To))
      queue(2, "sortByDigit", Tiles, From, To, Count, Pass, Call.order(), Words);
    if (Passes % 2 != 0)
      Target.copy(To.Memory, To.Offset, From.Memory, From.Offset, Call.input().size());
  }

  const Task &Call;
  Accelerator &Target;
  const Entry &Code;
  const Residency &Data;
  Usage &Used;
  const std::uint64_t Tiles;
  std::vector<Argument> &Arguments = Target.SpareArguments;
  std::string_view Last;
};

static void checkCapabilities(const Task &Call, const DeviceInfo &Info) {
  requireCapabilities(Info, {.Double = Call.addsFloats() && Call.InputSize == 8,
                             .Denormals = Call.addsFloats() && Call.InputSize == 4,
                             .LongAtomics = true});
  constexpr std::uint64_t LargestElement = 1 << 16;
  if (!Call.isSum() && (Call.Count > UINT32_MAX || Call.InputSize > LargestElement))
    throw DeviceError{"a GPU takes fewer than 2^32 elements, of at most 64 KiB each"};
}

Outcome GpuLibrary::run(const Task &Call, Residency &Data, Usage &Used, bool Waits) {
  constexpr std::uint64_t Alignment = 16;
  checkCapabilities(Call, Target.Driver->Info);
  Entry &Own = Entries[&programFor(Call)];
  if (Own.Building)
    Builder.withdraw(*std::exchange(Own.Building, nullptr));
  if (double Start = now(); Own.Kernels.empty() && Own.Failure.empty()) {
    build(programFor(Call), Own);
    Used.spend(Activity::Build, Interval::since(Start));
  }
  if (!Own.Failure.empty())
    throw DeviceError{Own.Failure};

  Cause Reason = {Call.File, Call.Line, "launch"};
  LaunchScope Scope(*Target.Driver);
  Data.beginLaunch(Target, Reason);
  for (ByteRange Range : {Call.input(), Call.mask(), Call.output()})
    if (!Range.empty())
      Data.place(Range, Alignment);
  RangeSet Inputs = Call.inputs(), Output(Call.output());
  Data.upload(Inputs, {}, Inputs, Used, Reason);
  // Kernels that fail the first time may yet run elsewhere. Drivers for CPUs compile as they start.
  Waits |= !Own.HasRun || !Target.Driver->Info.IsGpu;
  Waits ? Target.finish() : Target.limitQueue();
  double Start = Waits ? now() : 0;
  std::uint64_t Before = Target.launches();
  try {
    Launch Kernels(Call, Target, Own, Data, Used);
    Outcome Ran = Kernels.run();
    Waits ? Target.finish() : Target.noteUnconfirmed();
    Ran.Seconds = Waits ? now() - Start : -1;
    Ran.GridText = concat(Kernels.tiles(), " groups of ", GroupSize);
    Own.HasRun = true;
    Data.noteWrites(Output, {}, Block::WidestGranule, Used);
    return Ran;
  } catch (const DeviceError &Error) {
    if (Target.launches() == Before)
      throw;
    if (Data.stale().overlaps(Output))
      throw Target.lostData(Error.Reason);
    Data.forget(Output);
    throw DeviceError{Own.Failure = Error.Reason};
  } catch (const std::bad_alloc &) {
    throw Target.lostData("the host is out of memory");
  }
}

} // namespace parloop::runtime::library

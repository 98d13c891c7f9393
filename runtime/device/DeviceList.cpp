#include "runtime/device/DeviceList.h"
#include "runtime/support/Errors.h"
#include "runtime/support/HostState.h"

namespace parloop::runtime {

DeviceList::DeviceList(std::span<const Backend> Backends, Processors &Cores,
                       std::uint64_t MemoryLimit, bool Timed)
    : Backends(Backends), Cores(Cores), MemoryLimit(MemoryLimit), Timed(Timed),
      Entries(Backends.size()) {}

const Backend *DeviceList::backendNamed(std::string_view Name) const {
  auto Found = std::ranges::find(Backends, Name, &Backend::Name);
  return Found == Backends.end() ? nullptr : &*Found;
}

DeviceList::Entry &DeviceList::load(const Backend &Kind) {
  Entry &Result = Entries[&Kind - Backends.data()];
  if (Result.Loaded)
    return Result;
  Result.Loaded = true;
  bool StartedBefore = Started.exchange(true);
  try {
    runGuarded(
        [&] {
          for (std::unique_ptr<Device> &Found : Kind.Find()) {
            DeviceInfo &Info = Found->Info;
            if (MemoryLimit != 0)
              Info.MemoryBytes = std::min(Info.MemoryBytes, MemoryLimit);
            Info.MaxAllocation = std::min(Info.MaxAllocation, Info.MemoryBytes);
            Result.Devices.push_back(std::make_unique<Accelerator>(Kind, Result.Devices.size(),
                                                                   std::move(Found), Cores, Timed));
          }
        },
        /*LoadsDriver=*/true);
  } catch (const DeviceError &Error) {
    Result.Problem = Error.Reason;
    Started = StartedBefore;
  }
  return Result;
}

unsigned DeviceList::preferred(const Backend &Kind) {
  auto Gpus =
      std::ranges::count_if(of(Kind), [](auto &Found) { return Found->Driver->Info.IsGpu; });
  return Gpus == 0 ? 0 : Cores.Chosen.Job.LocalIndex % Gpus;
}

Accelerator *DeviceList::find(const Backend &Kind, std::optional<unsigned> Index) {
  unsigned Own = Index ? *Index : preferred(Kind);
  return Own < of(Kind).size() ? of(Kind)[Own].get() : nullptr;
}

bool DeviceList::mayHaveGpu(const Backend &Kind) const {
  return Entries[&Kind - Backends.data()].Loaded || (!Exiting && Kind.MayHaveGpu());
}

std::vector<Accelerator *> DeviceList::gpusOf(const Backend &Kind) {
  std::vector<Accelerator *> Gpus;
  if (!mayHaveGpu(Kind))
    return Gpus;
  for (const auto &Target : of(Kind))
    if (Target->Driver->Info.IsGpu)
      Gpus.push_back(Target.get());
  std::ranges::rotate(Gpus, Gpus.begin() + preferred(Kind));
  return Gpus;
}

std::vector<Accelerator *> DeviceList::loaded() const {
  std::vector<Accelerator *> All;
  for (const Entry &Kind : Entries)
    for (const auto &Found : Kind.Devices)
      All.push_back(Found.get());
  return All;
}

static std::string describeDevice(const DeviceInfo &Info) {
  return concat(Info.Name, " (", Info.IsGpu ? "GPU" : "not a GPU", ", ", Info.ComputeUnits,
                " compute units, ", describeBytes(Info.MemoryBytes),
                Info.HasDouble ? "" : ", no double", Info.KeepsDenormals ? "" : ", no denormals",
                Info.HasLongAtomics ? "" : ", no 64-bit atomics", ")");
}

std::string DeviceList::describe(std::string_view Indent) {
  auto Row = [&](std::string Label, const std::string &Text) {
    Label.resize(12, ' ');
    return concat(Indent, Label, Text);
  };
  std::string Table;
  for (const Backend &Kind : Backends) {
    for (const auto &Found : of(Kind))
      Table += Row(Found->Label, describeDevice(Found->Driver->Info)) + '\n';
    if (of(Kind).empty())
      Table += Row(std::string(Kind.Name), "none: " + problemOf(Kind)) + '\n';
  }
  return Table + Row(CpuLabel, Cores.describe()) + '\n' + Row(SequentialLabel, "the original loop");
}

} // namespace parloop::runtime

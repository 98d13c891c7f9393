#include "runtime/drivers/DeviceList.h"
#include "runtime/execute/cpu/Cpu.h"
#include "runtime/support/Errors.h"
#include "runtime/support/HostState.h"

namespace parloop::runtime {

DeviceList::Entry &DeviceList::load(Backend Kind) {
  Entry &Result = Backends[static_cast<unsigned>(Kind)];
  if (Result.Loaded)
    return Result;
  Result.Loaded = true;
  bool StartedBefore = Started.exchange(true);
  try {
    runGuarded([&] {
      for (std::unique_ptr<Device> &Found : Find(Kind)) {
        DeviceInfo &Info = Found->Info;
        if (Chosen.MemoryLimit != 0)
          Info.MemoryBytes = std::min(Info.MemoryBytes, Chosen.MemoryLimit);
        Info.MaxAllocation = std::min(Info.MaxAllocation, Info.MemoryBytes);
        Result.Devices.push_back(std::make_unique<Accelerator>(
            Kind, Result.Devices.size(), std::move(Found), cpu::usableProcessors(Chosen.Ranks)));
      }
    });
  } catch (const DeviceError &Error) {
    Result.Problem = Error.Reason;
    Started = StartedBefore;
  }
  return Result;
}

unsigned DeviceList::preferred(Backend Kind) {
  auto Gpus =
      std::ranges::count_if(of(Kind), [](auto &Found) { return Found->Driver->Info.IsGpu; });
  return Gpus == 0 ? 0 : Chosen.Rank % Gpus;
}

std::vector<Accelerator *> DeviceList::loaded() const {
  std::vector<Accelerator *> All;
  for (const Entry &Kind : Backends)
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
  for (Backend Kind : AllBackends) {
    for (const auto &Found : of(Kind))
      Table += Row(Found->Label, describeDevice(Found->Driver->Info)) + '\n';
    if (of(Kind).empty())
      Table += Row(nameOf(Kind), "none: " + problemOf(Kind)) + '\n';
  }
  return Table + Row("cpu", cpu::Cpu({}).describe()) + '\n' +
         Row("sequential", "the original loop");
}

} // namespace parloop::runtime

#include "runtime/entry/handwritten/UserKernel.h"
#include "runtime/entry/handwritten/TypeProbe.h"
#include "runtime/entry/handwritten/UserBuffer.h"
#include "runtime/execute/gpu/Grid.h"

namespace parloop::runtime {

UserKernel::UserKernel(Runtime &Owner, Accelerator &Target, const Source &Text,
                       const std::string &Name, Cause Place)
    : Name(Owner.profile().keep(Name)), Owner(Owner), Target(Target),
      Place{Owner.profile().keep(std::string(Place.File)), Place.Line, Place.Why},
      Record(Owner.profile().loopAt(std::string(Place.File), Place.Line)) {
  Target.claim(Owner.Devices.isExiting());
  Target.setUp([&] {
    double Start = now();
    Device &Driver = *Target.Driver;
    Program = Driver.build(Text);
    try {
      Code = Driver.findKernel(Program, Name);
      Parameters = Driver.parametersOf(Code, Text, Name);
      if (Target.Kind.Language == abi::ImageFormat::OpenCL)
        resolveTypes(Target, Text, Parameters);
    } catch (...) {
      Driver.unload(Program, Code);
      throw;
    }
    Record.Used.spend(Activity::Build, Interval::since(Start));
  });
}

UserKernel::~UserKernel() {
  DeviceScope Scope(*Target.Driver);
  Target.Driver->unload(Program, Code);
}

Buffer UserKernel::bufferAt(ByteRange Host, const Residency &Data, std::vector<Detached> &Copies) {
  const Segment *S = Host.empty() ? nullptr : Data.layout().overlapping(Host).data();
  if (S && S->Origin == Host.Begin)
    return S->buffer();
  if (auto Same = std::ranges::find(Copies, Host, &Detached::Host); Same != Copies.end())
    return *Same->Copy;
  Copies.push_back({Host, Target.Buffers.acquire(Host.size())});
  if (S)
    Target.copy(*Copies.back().Copy, 0, S->buffer(), Host.Begin - S->Origin, Host.size());
  return *Copies.back().Copy;
}

void UserKernel::attempt(std::span<const abi::KernelArgument> Given,
                         std::span<const Parameter *const> Declared, const Grid &Threads,
                         Residency &Data) {
  constexpr std::uint64_t Alignment = 16;
  std::vector<Argument> Arguments(Given.size());
  // Inputs that the kernel is free to use as scratch are Spoilt.
  RangeSet All, Written, Spoilt;
  unsigned Granule = sizeof(std::uint64_t);
  for (std::size_t I = 0; I < Given.size(); ++I) {
    const abi::KernelArgument &A = Given[I];
    if (A.IsBuffer)
      Arguments[I].Bits =
          static_cast<UserBuffer *>(const_cast<void *>(A.Address))->on(Target, Data).Handle;
    else if (A.How == Passing::Value || A.How == Passing::Local)
      Arguments[I] = {0, static_cast<unsigned>(A.Size), A.How == Passing::Local, A.Address};
    if (ByteRange Host = arrayOf(A); !Host.empty()) {
      All |= Host;
      if (isWritten(A))
        Granule =
            std::min(Granule, A.Kind == abi::KernelArgument::Number::Other ? 1 : A.ElementSize);
      if (isWritten(A) || !Declared[I]->IsConst)
        (isWritten(A) ? Written : Spoilt) |= Host;
    }
  }
  Spoilt -= Written;

  Data.beginLaunch(Target, Place);
  Data.claim(Spoilt, Intent::Read, Place);
  for (const abi::KernelArgument &A : Given)
    if (!arrayOf(A).empty())
      Data.place(arrayOf(A), Alignment);
  // What the kernel leaves alone of an output keeps its value, and may be changing on the host.
  Data.upload(All, Written, All, Record.Used, Place);
  std::vector<Detached> Copies;
  for (std::size_t I = 0; I < Given.size(); ++I)
    if (const abi::KernelArgument &A = Given[I];
        !A.IsBuffer && A.How != Passing::Value && A.How != Passing::Local)
      Arguments[I].Bits = bufferAt(arrayOf(A), Data, Copies).Handle;

  Target.launch(Code, Threads, Arguments, Record.Used, Activity::Kernel, Name);
  try {
    for (const auto &[Host, Copy] : Copies) {
      if (!Written.overlaps(Host))
        continue;
      const Segment &S = Data.layout().overlapping(Host)[0];
      Target.copy(S.buffer(), Host.Begin - S.Origin, *Copy, 0, Host.size());
    }
    Target.finish();
  } catch (const DeviceError &Error) {
    if (Data.stale().overlaps(Written))
      throw Target.lostData(Error.Reason);
    Data.forget(Written | Spoilt);
    throw DeviceError{Error.Reason};
  }
  Data.noteWrites({}, Written, Granule, Record.Used);
  Data.forget(Spoilt);
}

void UserKernel::run(const abi::KernelCall &Call, Residency &Data, bool CallerIsChecked) {
  std::span Given(Call.Arguments, Call.Count);
  std::vector<const Parameter *> Declared = matchArguments(Given, Parameters, Target);
  Grid Threads = gridOf(Call);
  if (std::ranges::count(Threads.Groups, 0) != 0)
    return;
  Target.claim(Owner.Devices.isExiting());
  Reporter::Copied Before = Reporter::copiedBy(Record);
  try {
    LaunchScope Scope(*Target.Driver);
    try {
      attempt(Given, Declared, Threads, Data);
    } catch (const DeviceError &Error) {
      if (!Error.OutOfMemory)
        throw;
      Owner.Threads.makeRoom(Target, Data, Place);
      attempt(Given, Declared, Threads, Data);
    }
  } catch (const DeviceError &) {
    Owner.Launches.settle(Data, CallerIsChecked, Place);
    throw;
  }
  Owner.Launches.settle(Data, CallerIsChecked, Place);
  Owner.Report.noteRun(
      Record, Target.Kind.Name,
      {.Kernel = Name, .DeviceText = Target.describe(), .GridText = describeGrid(Threads)}, Before);
}

} // namespace parloop::runtime

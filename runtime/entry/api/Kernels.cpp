// The functions of abi/HandWritten.h.
#include "runtime/drivers/cuda/PtxText.h"
#include "runtime/entry/api/Api.h"
#include "runtime/entry/handwritten/UserBuffer.h"
#include "runtime/entry/handwritten/UserKernel.h"
#include "runtime/entry/hooks/Hooks.h"

using namespace parloop;
using namespace parloop::runtime;

/// Where the latest kernel was built, and so where the next buffer is likely to be used.
static Accelerator *LatestDevice;

/// A device that takes hand-written kernels in \p Language: the chosen one, or else the best. Null
/// if there is none.
static Accelerator *deviceFor(Runtime &Instance, abi::ImageFormat Language) {
  checkDrivers(Instance);
  const DeviceChoice &Wanted = wantedDevice(Instance);
  DeviceList &List = Instance.Devices.list();
  for (const Backend &Kind : List.Backends)
    if (Kind.Language == Language)
      if (Accelerator *Found =
              List.find(Kind, Wanted.Named == Kind.Name ? Wanted.Index : std::nullopt))
        return Found;
  return nullptr;
}

static ApiError lackOfDevice(Runtime &Instance, std::string_view Need) {
  return {abi::DeviceFault,
          concat(Need, "; the devices are:\n", Instance.Devices.list().describe("  "))};
}

int parloop_build_kernel(const char *Characters, std::uint64_t Size, const char *Name,
                         const char *Options, const char *File, unsigned Line,
                         void **Kernel) noexcept {
  return orFault(abi::BuildFault, [&](Runtime &Instance, Residency &) {
    constexpr std::string_view ByteOrderMark = "\xEF\xBB\xBF";
    std::string_view Text(Characters, Size);
    Text.remove_prefix(Text.starts_with(ByteOrderMark) ? ByteOrderMark.size() : 0);
    bool IsPtx = cuda::isPtx(Text);
    abi::Image Form = {IsPtx ? abi::ImageFormat::Ptx : abi::ImageFormat::OpenCL, std::string(Text)};
    Accelerator *Target = deviceFor(Instance, Form.Format);
    if (!Target)
      throw lackOfDevice(
          Instance, concat("kernel '", Name, "' has no suitable device: ",
                           IsPtx ? "PTX needs a CUDA device" : "OpenCL C needs an OpenCL device"));
    try {
      if (trim(Text).empty())
        throw DeviceError{"its source is empty"};
      Source Program = {.Images = {&Form, 1}, .Options = Options};
      *Kernel = std::make_unique<UserKernel>(Instance, *Target, Program, Name,
                                             Cause{File, Line, "launch"})
                    .release();
    } catch (const DeviceError &Error) {
      throw DeviceError{concat("kernel '", Name, "' on ", Target->Label, ": ", Error.Reason,
                               Error.Log.empty() ? "" : "\n", Error.Log)};
    }
    LatestDevice = Target;
  });
}

/// In a child of the process that made it, or once the driver has shut down, it is left as it is.
template <typename Object> static void destroy(void *Handle) {
  orFault(abi::LaunchFault, [&](Runtime &Instance, Residency &) {
    if (Instance.Devices.isInherited() || Instance.Devices.isExiting())
      return;
    ThreadStateGuard Thread;
    delete static_cast<Object *>(Handle);
  });
}

void parloop_free_kernel(void *Kernel) noexcept { destroy<UserKernel>(Kernel); }
void parloop_free_buffer(void *Buffer) noexcept { destroy<UserBuffer>(Buffer); }

static int runKernel(const abi::KernelCall &Call, bool CallerIsChecked) {
  return orFault(abi::LaunchFault, [&](Runtime &Instance, Residency &Data) {
    checkDrivers(Instance);
    auto &Code = *static_cast<UserKernel *>(Call.Kernel);
    try {
      Code.run(Call, Data, CallerIsChecked);
    } catch (const DeviceError &Error) {
      throw DeviceError{concat("kernel '", Code.Name, "': ", Error.Reason)};
    }
  });
}

int parloop_run_kernel(const abi::KernelCall *Call) noexcept { return runKernel(*Call, false); }
int parloop_run_kernel_checked(const abi::KernelCall *Call) noexcept {
  return runKernel(*Call, true);
}

int parloop_make_buffer(std::uint64_t Size, void **Buffer) noexcept {
  return orFault(abi::DeviceFault, [&](Runtime &Instance, Residency &Data) {
    checkDrivers(Instance);
    const Backend *Named = Instance.Devices.list().backendNamed(wantedDevice(Instance).Named);
    Accelerator *Target = LatestDevice;
    using enum abi::ImageFormat;
    for (abi::ImageFormat Language : {Named ? Named->Language : OpenCL, OpenCL, Ptx})
      Target = Target ? Target : deviceFor(Instance, Language);
    if (!Target)
      throw lackOfDevice(Instance, "a buffer needs a CUDA or OpenCL device");
    *Buffer = std::make_unique<UserBuffer>(Instance, Data, *Target, Size).release();
  });
}

int parloop_upload(void *Buffer, std::uint64_t Offset, const void *From,
                   std::uint64_t Size) noexcept {
  return orFault(abi::DeviceFault, [&](Runtime &Instance, Residency &Data) {
    checkDrivers(Instance);
    static_cast<UserBuffer *>(Buffer)->upload(Data, Offset, rangeOf(From, Size));
  });
}

int parloop_download(void *Buffer, std::uint64_t Offset, void *To, std::uint64_t Size) noexcept {
  return orFault(abi::DeviceFault, [&](Runtime &Instance, Residency &Data) {
    checkDrivers(Instance);
    static_cast<UserBuffer *>(Buffer)->download(Data, Offset, rangeOf(To, Size));
  });
}

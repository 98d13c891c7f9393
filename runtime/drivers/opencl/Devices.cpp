#include "runtime/drivers/opencl/Devices.h"
#include "parloop/abi/Kernel.h"
#include "runtime/drivers/opencl/Channels.h"
#include "runtime/drivers/opencl/Programs.h"
#include "runtime/support/DriverLibraries.h"
#include "runtime/support/Errors.h"
#include "runtime/support/HostState.h"
#include "runtime/support/Text.h"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <optional>
#include <unistd.h>
#include <utility>

namespace parloop::runtime::opencl {

namespace {

/// Sets an environment variable for a while, unless the user has set it.
class DefaultVariable {
public:
  DefaultVariable(const char *Name, const char *Value) : Name(std::getenv(Name) ? nullptr : Name) {
    setenv(Name, Value, 0);
  }
  DefaultVariable(const DefaultVariable &) = delete;
  ~DefaultVariable() {
    if (Name)
      unsetenv(Name);
  }

private:
  const char *Name;
};

class OpenCLDevice final : public Device {
public:
  OpenCLDevice(const Api &Driver, cl_device_id Id) : Cl(Driver), Id(Id) {
    Info.Name = queryText(Cl.GetDeviceInfo, Id, CL_DEVICE_NAME);
    // Simulators claim to be of every type.
    auto Type = query<cl_device_type>(CL_DEVICE_TYPE);
    Info.IsSimulator = (Type & CL_DEVICE_TYPE_GPU) && (Type & CL_DEVICE_TYPE_CPU);
    Info.IsGpu = (Type & CL_DEVICE_TYPE_GPU) && !Info.IsSimulator;
    Info.ComputeUnits = std::max(query<cl_uint>(CL_DEVICE_MAX_COMPUTE_UNITS), 1U);
    Info.MemoryBytes = query<cl_ulong>(CL_DEVICE_GLOBAL_MEM_SIZE);
    Info.MaxAllocation = query<cl_ulong>(CL_DEVICE_MAX_MEM_ALLOC_SIZE);
    Info.LocalBytes = query<cl_ulong>(CL_DEVICE_LOCAL_MEM_SIZE);
    auto Shape = query<std::array<std::size_t, 8>>(CL_DEVICE_MAX_WORK_ITEM_SIZES);
    for (unsigned D = 0; D < Info.MaxShape.size(); ++D)
      Info.MaxShape[D] = std::max<std::size_t>(Shape[D], 1);
    auto Floats = query<cl_device_fp_config>(CL_DEVICE_SINGLE_FP_CONFIG);
    Info.KeepsDenormals = Floats & CL_FP_DENORM;
    Info.DividesExactly = Floats & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT;
    std::string Extensions = queryText(Cl.GetDeviceInfo, Id, CL_DEVICE_EXTENSIONS);
    auto Has = [&](const char *Name) { return Extensions.find(Name) != std::string::npos; };
    Info.HasDouble = Has("cl_khr_fp64");
    Info.HasLongAtomics = Has("cl_khr_int64_base_atomics") && Has("cl_khr_int64_extended_atomics");
    // Only NVIDIA's driver tells.
    Info.MayHaveWatchdog =
        Info.IsGpu && (!Has("cl_nv_device_attribute_query") || query<cl_bool>(DeviceHasTimeoutNv));
  }

  /// Kernels are built from source, and work on data in the host's layout.
  bool isUsable() const {
    return query<cl_bool>(CL_DEVICE_AVAILABLE) && query<cl_bool>(CL_DEVICE_COMPILER_AVAILABLE) &&
           query<cl_bool>(CL_DEVICE_ENDIAN_LITTLE);
  }

  void open(bool WithTimes) override {
    Timed = WithTimes;
    cl_int Code = CL_SUCCESS;
    Context = Cl.CreateContext(nullptr, 1, &Id, nullptr, nullptr, &Code);
    check(Code, "create a context");
    for (cl_command_queue *New : {&Queue, &CopyQueue}) {
      *New = Cl.CreateCommandQueue(Context, Id, Timed ? CL_QUEUE_PROFILING_ENABLE : 0, &Code);
      check(Code, "create a queue");
    }
  }

  void *build(const Source &Text) override { return buildProgram(Cl, Context, Id, Info, Text); }

  Kernel findKernel(void *Program, const std::string &Name) override {
    cl_int Code = CL_SUCCESS;
    cl_kernel Handle = Cl.CreateKernel(static_cast<cl_program>(Program), Name.c_str(), &Code);
    check(Code, "load the kernel");
    auto Query = [&](cl_kernel_work_group_info Key) {
      std::uint64_t Value = 0;
      check(Cl.GetKernelWorkGroupInfo(Handle, Id, Key, sizeof Value, &Value, nullptr),
            "load the kernel");
      return Value;
    };
    auto Threads = [&](cl_kernel_work_group_info Key) {
      return static_cast<unsigned>(std::clamp<std::uint64_t>(Query(Key), 1, abi::MaxGroupSize));
    };
    return {.Handle = Handle,
            .MaxGroupSize = Threads(CL_KERNEL_WORK_GROUP_SIZE),
            .SubGroupWidth = std::bit_floor(Threads(CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE)),
            .LocalBytes = Query(CL_KERNEL_LOCAL_MEM_SIZE)};
  }

  std::vector<Parameter> parametersOf(const Kernel &Code, const Source &,
                                      const std::string &) override {
    return queryParameters(Cl, static_cast<cl_kernel>(Code.Handle));
  }

  void unload(void *Program, const Kernel &Code) noexcept override {
    if (Code.Handle)
      Cl.ReleaseKernel(static_cast<cl_kernel>(Code.Handle));
    Cl.ReleaseProgram(static_cast<cl_program>(Program));
  }

  Buffer allocate(std::uint64_t Size) override {
    cl_int Code = CL_SUCCESS;
    cl_mem Memory = Cl.CreateBuffer(Context, CL_MEM_READ_WRITE, Size, nullptr, &Code);
    check(Code == CL_OUT_OF_RESOURCES ? CL_MEM_OBJECT_ALLOCATION_FAILURE : Code,
          concat("allocate ", describeBytes(Size)).c_str());
    return {std::bit_cast<std::uint64_t>(Memory), Size};
  }

  void release(Buffer Memory) noexcept override { Cl.ReleaseMemObject(memoryOf(Memory)); }

  std::unique_ptr<Channel> openChannel(std::uint64_t Size, bool FollowsQueue) override {
    return makeChannel(Cl, Context, FollowsQueue ? Queue : CopyQueue, Size, Timed);
  }

  void zero(Buffer Memory, std::uint64_t Size) override {
    static constexpr cl_uint Zero = 0;
    check(Cl.EnqueueFillBuffer(Queue, memoryOf(Memory), &Zero, sizeof Zero, 0, Size, 0, nullptr,
                               nullptr),
          "clear memory");
  }

  void copy(Buffer To, std::uint64_t ToOffset, Buffer From, std::uint64_t FromOffset,
            std::uint64_t Size) override {
    check(Cl.EnqueueCopyBuffer(Queue, memoryOf(From), memoryOf(To), FromOffset, ToOffset, Size, 0,
                               nullptr, nullptr),
          "copy within the device");
  }

  void launch(const Kernel &Code, const Grid &Threads, std::span<const Argument> Arguments,
              double &Seconds) override {
    auto *Handle = static_cast<cl_kernel>(Code.Handle);
    for (cl_uint I = 0; I < Arguments.size(); ++I)
      check(Cl.SetKernelArg(Handle, I, Arguments[I].Size,
                            Arguments[I].IsLocal ? nullptr : Arguments[I].data()),
            "pass the kernel's arguments");
    std::size_t Global[3], Local[3];
    for (unsigned D = 0; D < 3; ++D) {
      Local[D] = Threads.Shape[D];
      Global[D] = Threads.Shape[D] * Threads.Groups[D];
    }
    // This gives zeros unless the kernel requires a shape.
    if (Threads.AnyShape)
      check(Cl.GetKernelWorkGroupInfo(Handle, Id, CL_KERNEL_COMPILE_WORK_GROUP_SIZE, sizeof Local,
                                      Local, nullptr),
            "load the kernel");
    // Once the kernel is queued, nothing may fail.
    if (Launched.size() == Launched.capacity())
      Launched.reserve(2 * Launched.size() + 2);
    cl_event Event = nullptr;
    check(Cl.EnqueueNDRangeKernel(Queue, Handle, Threads.Dimensions, nullptr, Global,
                                  Local[0] == 0 ? nullptr : Local, 0, nullptr, &Event),
          "launch the kernel");
    Launched.emplace_back(Event, &Seconds);
    Cl.Flush(Queue);
  }

  void finish() override {
    cl_int Code = Cl.Finish(Queue);
    for (auto [Event, Seconds] : std::exchange(Launched, {})) {
      // Only its event is sure to tell that a kernel failed.
      if (Code == CL_SUCCESS)
        Code = Cl.WaitForEvents(1, &Event);
      if (Code == CL_SUCCESS && Timed)
        *Seconds += secondsOf(Cl, Event);
      Cl.ReleaseEvent(Event);
    }
    check(Code, "run the kernel");
  }

  bool hasFinished() noexcept override {
    cl_int Status = CL_COMPLETE;
    if (!Launched.empty())
      Cl.GetEventInfo(Launched.back().first, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof Status,
                      &Status, nullptr);
    return Status <= CL_COMPLETE;
  }

private:
  template <typename T> T query(cl_device_info Key) const {
    T Value = {};
    Cl.GetDeviceInfo(Id, Key, sizeof Value, &Value, nullptr);
    return Value;
  }

  Api Cl;
  cl_device_id Id;
  cl_context Context = nullptr;
  cl_command_queue Queue = nullptr, CopyQueue = nullptr;
  std::vector<std::pair<cl_event, double *>> Launched;
  bool Timed = false;
};

} // namespace

/// Calls one of the clGet...IDs functions. They report an empty list as an error.
template <typename Id> static std::vector<Id> queryList(auto Query, auto... Keys) {
  cl_uint Count = 0;
  if (Query(Keys..., 0, nullptr, &Count) != CL_SUCCESS || Count == 0)
    return {};
  std::vector<Id> Ids(Count);
  if (Query(Keys..., Count, Ids.data(), nullptr) != CL_SUCCESS)
    return {};
  return Ids;
}

bool mayHaveGpu() {
  constexpr const char *Nodes[] = {"/dev/dri",       "/dev/kfd",   "/dev/dxg",
                                   "/dev/nvidiactl", "/dev/mali0", "/dev/kgsl-3d0"};
  return std::ranges::any_of(Nodes, [](const char *Node) { return access(Node, F_OK) == 0; });
}

std::vector<std::unique_ptr<Device>> findDevices() {
  // PoCL's compiler leaks. Its basic device runs that on the calling thread, whose leaks are hidden
  // from LeakSanitizer, and not on threads of its own.
  std::optional<DefaultVariable> PoclDevices;
  if (checksForLeaks())
    PoclDevices.emplace("POCL_DEVICES", "basic");
  Api Cl;
  auto Platforms = queryList<cl_platform_id>(Cl.GetPlatformIDs);
  if (Platforms.empty())
    throw DeviceError{"no driver (libOpenCL.so.1 finds no platform)"};
  DriverLoadScope::isolate();
  std::vector<std::unique_ptr<Device>> Devices;
  std::ptrdiff_t Gpus = 0;
  for (cl_platform_id Platform : Platforms) {
    for (cl_device_id Id : queryList<cl_device_id>(Cl.GetDeviceIDs, Platform, CL_DEVICE_TYPE_ALL)) {
      auto Found = std::make_unique<OpenCLDevice>(Cl, Id);
      if (!Found->isUsable())
        continue;
      auto Place = Found->Info.IsGpu ? Devices.begin() + Gpus++ : Devices.end();
      Devices.insert(Place, std::move(Found));
    }
  }
  if (Devices.empty())
    throw DeviceError{"the drivers find no usable device"};
  return Devices;
}

} // namespace parloop::runtime::opencl

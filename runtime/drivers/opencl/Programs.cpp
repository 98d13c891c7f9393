#include "runtime/drivers/opencl/Programs.h"
#include "parloop/abi/Kernel.h"
#include "runtime/support/Errors.h"

#include <cstdlib>

namespace parloop::runtime::opencl {

static cl_program loadSpirv(const Api &Cl, cl_context Context, cl_device_id Id,
                            const DeviceInfo &Info, const Source &Text, cl_int &Code) {
  std::string_view Spirv = Text.in(abi::ImageFormat::Spirv);
  if (Spirv.empty())
    throw DeviceError{Text.PrefersSpirv
                          ? "the loop was compiled without SPIR-V; add spirv to --targets"
                          : "the loop was compiled without OpenCL C"};
  if (!Cl.CreateProgramWithIL ||
      queryText(Cl.GetDeviceInfo, Id, DeviceIlVersion).find("SPIR-V") == std::string::npos)
    throw DeviceError{"the device does not accept SPIR-V"};
  if (Text.DividesFloats && !Info.HasDouble)
    throw DeviceError{"the loop's SPIR-V divides in double, which the device lacks"};
  return Cl.CreateProgramWithIL(Context, Spirv.data(), Spirv.size(), &Code);
}

/// PoCL before version 4 gives wrong results for some inner loops in a kernel that has barriers.
static bool optimizesWrongly(const Api &Cl, cl_device_id Id, const Source &Text) {
  return !Text.Options && Text.in(abi::ImageFormat::OpenCL).find("barrier(") != std::string::npos &&
         queryText(Cl.GetDeviceInfo, Id, CL_DEVICE_VERSION).find("PoCL") != std::string::npos &&
         std::strtol(queryText(Cl.GetDeviceInfo, Id, CL_DRIVER_VERSION).c_str(), nullptr, 10) < 4;
}

static std::string optionsFor(const Api &Cl, cl_device_id Id, const DeviceInfo &Info,
                              const Source &Text) {
  // Some drivers print warnings on the program's standard error.
  std::string Options =
      Info.IsSimulator || optimizesWrongly(Cl, Id, Text) ? "-w -cl-opt-disable" : "-w";
  if (Text.Options)
    return concat(Options, " -cl-kernel-arg-info ", *Text.Options);
  if (Text.DividesFloats && Info.DividesExactly)
    Options += concat(" -cl-fp32-correctly-rounded-divide-sqrt -D", abi::ExactDivideMacro);
  return Options + " -cl-std=CL1.2";
}

cl_program buildProgram(const Api &Cl, cl_context Context, cl_device_id Id, const DeviceInfo &Info,
                        const Source &Text) {
  std::string_view OpenCL = Text.in(abi::ImageFormat::OpenCL);
  bool FromSpirv = Text.PrefersSpirv || OpenCL.empty();
  const char *Characters = OpenCL.data();
  std::size_t Size = OpenCL.size();
  cl_int Code = CL_SUCCESS;
  cl_program Program = FromSpirv
                           ? loadSpirv(Cl, Context, Id, Info, Text, Code)
                           : Cl.CreateProgramWithSource(Context, 1, &Characters, &Size, &Code);
  check(Code, "build the kernel");
  Code = Cl.BuildProgram(Program, 1, &Id, FromSpirv ? "" : optionsFor(Cl, Id, Info, Text).c_str(),
                         nullptr, nullptr);
  if (Code != CL_SUCCESS) {
    std::string Log = queryText(Cl.GetProgramBuildInfo, Program, Id, CL_PROGRAM_BUILD_LOG);
    Cl.ReleaseProgram(Program);
    if (!Log.empty())
      throw DeviceError{concat("cannot build the kernel (", firstError(Log), ")"), false, Log};
  }
  check(Code, "build the kernel");
  return Program;
}

/// Fills in the sizes of a built-in type such as `float4`.
static void readType(Parameter &P) {
  constexpr std::pair<std::string_view, unsigned> Lanes[] = {
      {"char", 1}, {"short", 2}, {"int", 4}, {"long", 8}, {"half", 2}, {"float", 4}, {"double", 8}};
  std::string_view Name = P.Type;
  Name = trim(Name.substr(0, Name.find('*')));
  Name.remove_prefix(Name.starts_with("unsigned ") ? 9 : Name.starts_with("u"));
  for (auto [Lane, Size] : Lanes) {
    if (!Name.starts_with(Lane) ||
        Name.find_first_not_of("0123468", Lane.size()) != std::string::npos)
      continue;
    unsigned Count = std::strtoul(std::string(Name.substr(Lane.size())).c_str(), nullptr, 10);
    P.LaneSize = Size;
    P.Size = Size * (Count == 3 ? 4 : std::max(Count, 1U));
    // The host keeps halves in whatever type it has.
    if (Lane != "half")
      P.IsFloat = Lane == "float" || Lane == "double";
  }
}

std::vector<Parameter> queryParameters(const Api &Cl, cl_kernel Code) {
  constexpr const char *Action = "read the kernel's parameters";
  cl_uint Count = 0;
  check(Cl.GetKernelInfo(Code, CL_KERNEL_NUM_ARGS, sizeof Count, &Count, nullptr), Action);
  std::vector<Parameter> Found(Count);
  for (cl_uint I = 0; I < Count; ++I) {
    cl_kernel_arg_address_qualifier Space = 0;
    cl_kernel_arg_type_qualifier Qualifiers = 0;
    check(Cl.GetKernelArgInfo(Code, I, CL_KERNEL_ARG_ADDRESS_QUALIFIER, sizeof Space, &Space,
                              nullptr),
          Action);
    check(Cl.GetKernelArgInfo(Code, I, CL_KERNEL_ARG_TYPE_QUALIFIER, sizeof Qualifiers, &Qualifiers,
                              nullptr),
          Action);
    Parameter &P = Found[I];
    P.Name = queryText(Cl.GetKernelArgInfo, Code, I, CL_KERNEL_ARG_NAME);
    P.Type = queryText(Cl.GetKernelArgInfo, Code, I, CL_KERNEL_ARG_TYPE_NAME);
    if ((P.Type.starts_with("image") && P.Type.ends_with("_t")) || P.Type == "sampler_t")
      throw DeviceError{
          concat("parameter '", P.Name, "' is ", P.Type, ", which parloop cannot pass")};
    P.Is = Space == CL_KERNEL_ARG_ADDRESS_PRIVATE ? Parameter::Kind::Value
           : Space == CL_KERNEL_ARG_ADDRESS_LOCAL ? Parameter::Kind::Local
                                                  : Parameter::Kind::Pointer;
    P.IsConst = Space == CL_KERNEL_ARG_ADDRESS_CONSTANT || (Qualifiers & CL_KERNEL_ARG_TYPE_CONST);
    readType(P);
  }
  return Found;
}

} // namespace parloop::runtime::opencl

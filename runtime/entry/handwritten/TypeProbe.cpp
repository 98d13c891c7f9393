#include "runtime/entry/handwritten/TypeProbe.h"

namespace parloop::runtime {

/// What `__builtin_classify_type` gives.
static constexpr std::uint32_t IntegerClass = 1, FloatClass = 8;

static std::vector<std::uint32_t> runProbe(Accelerator &Target, const Source &Text,
                                           std::size_t Count) {
  struct Built {
    ~Built() { Driver.unload(Program, Code); }
    Device &Driver;
    void *Program;
    Kernel Code = {};
  } Probe = {*Target.Driver, Target.Driver->build(Text)};
  Probe.Code = Probe.Driver.findKernel(Probe.Program, "parloop_probe");
  std::vector<std::uint32_t> Answers(Count);
  Lease Memory = Target.Buffers.acquire(Count * sizeof Answers[0]);
  Argument Only[] = {{(*Memory).Handle}};
  Usage Uncounted;
  Target.launch(Probe.Code, {}, Only, Uncounted, Activity::Build, {});
  Target.finishAndRead(*Memory, std::as_writable_bytes(std::span(Answers)));
  return Answers;
}

void resolveTypes(Accelerator &Target, const Source &Text, std::span<Parameter> Parameters) {
  std::vector<Parameter *> Unknown;
  std::string Probe = concat(Text.in(abi::ImageFormat::OpenCL),
                             "\n\n__kernel void parloop_probe(__global uint *parloop_next) {\n");
  for (Parameter &P : Parameters) {
    std::string Type = P.Type.substr(0, P.Type.find('*'));
    if (P.Size != 0 || Type == "void")
      continue;
    Unknown.push_back(&P);
    Probe += concat("*parloop_next++ = sizeof(", Type,
                    ");\n*parloop_next++ = __builtin_classify_type(*(", Type, " *)0);\n");
  }
  if (Unknown.empty())
    return;
  Probe += "}\n";
  std::vector<std::uint32_t> Answers;
  try {
    abi::Image Form = {abi::ImageFormat::OpenCL, Probe};
    Answers = runProbe(Target, {.Images = {&Form, 1}, .Options = Text.Options}, 2 * Unknown.size());
  } catch (const DeviceError &) {
    return;
  }
  for (std::size_t I = 0; I < Unknown.size(); ++I) {
    Parameter &P = *Unknown[I];
    P.Size = Answers[2 * I];
    if (std::uint32_t Class = Answers[2 * I + 1]; Class == IntegerClass || Class == FloatClass) {
      P.LaneSize = P.Size;
      P.IsFloat = Class == FloatClass;
    }
  }
}

} // namespace parloop::runtime

#include "runtime/execute/gpu/Program.h"
#include "parloop/abi/Compression.h"

namespace parloop::runtime {

bool Program::has(const Choice &Wanted) const {
  return !Kernels.empty() && std::ranges::all_of(Wanted, [this](const abi::Strategy *Way) {
    return std::ranges::all_of(Way->Steps,
                               [this](const abi::Step &S) { return Kernels[S.Code].Handle; });
  });
}

void Program::build(const abi::Plan &Plan, Accelerator &Target, bool PrefersSpirv,
                    const Choice &Wanted) {
  std::vector<Kernel> All = Kernels;
  All.resize(Plan.Kernels.size());
  std::vector<std::uint32_t> Missing;
  std::vector<std::string> Names;
  for (const abi::Strategy *Way : Wanted)
    for (const abi::Step &Next : Way->Steps)
      if (!All[Next.Code].Handle && std::ranges::count(Missing, Next.Code) == 0) {
        Missing.push_back(Next.Code);
        Names.push_back(Plan.Kernels[Next.Code].Name);
      }
  Target.setUp([&] {
    std::vector<abi::Image> Images;
    for (const abi::Image &Packed : Plan.Images)
      Images.push_back({Packed.Format, abi::expand(Packed.Bytes)});
    std::vector<Kernel> New =
        Target.Driver->buildKernels({Images, Plan.DividesFloats, PrefersSpirv}, Built, Names);
    for (std::size_t I = 0; I < New.size(); ++I)
      All[Missing[I]] = New[I];
  });
  Kernels = std::move(All);
  HasRun = false;
}

} // namespace parloop::runtime

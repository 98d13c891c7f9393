#include "compiler/plugin/PendingCode.h"

using namespace llvm;

namespace parloop {

/// SPIR-V is written by a child process, which must not inherit a lock that a thread holds.
static bool forks(const gpu::Options &Opts) {
  auto IsSpirv = [](const gpu::Form *F) { return F && F->Format == abi::ImageFormat::Spirv; };
  return IsSpirv(Opts.Printed) || any_of(Opts.Embedded, IsSpirv);
}

PendingCode::PendingCode(const Options &Opts) : Pool(/*MayUseThreads=*/!forks(Opts.Gpu)) {}

void PendingCode::start(const clang::Stmt *Loop, Launch &L, CompiledLoop Own,
                        std::optional<CompiledFlatForm> Flat) {
  for (Job &Image : make_second_range(Own.Gpu.Images))
    Pool.start(Image);
  if (Flat)
    for (Job &Image : make_second_range(Flat->Gpu.Images))
      Pool.start(Image);
  for (cpu::NativeLoop &Native : L.Native)
    Pool.start(Native.Emitting);
  Loops.try_emplace(Loop, std::move(Own), std::move(Flat));
}

Error PendingCode::finish(const clang::Stmt *Loop, Launch &L) {
  Pool.help();
  auto Found = Loops.find(Loop);
  if (Found == Loops.end())
    return Error::success();
  auto &[Own, Flat] = Found->second;
  if (Error Fault = gpu::addImages(Own.Gpu, Own.Plan))
    return Fault;
  if (Flat)
    if (Error Fault = gpu::addImages(Flat->Gpu, Flat->Form.Plan))
      return Fault;
  for (cpu::NativeLoop &Native : L.Native)
    if (Error Fault = Native.Emitting.result().moveInto(Native.Assembly))
      return Fault;
  L.Plan = encodePlan(Own.Plan, Flat ? &Flat->Form : nullptr);
  return Error::success();
}

} // namespace parloop

#include "runtime/dispatch/Gpus.h"

namespace parloop::runtime {

Gpus::Gpus(const Settings &Chosen, std::span<const Backend> Backends, Processors &Cores,
           Residencies &Threads)
    : Options(Chosen.Gpu), Cores(Cores), Threads(Threads),
      Devices(Backends, Cores, Chosen.MemoryLimit, Chosen.isTimed()), Worker(Cores) {}

DeviceList &Gpus::list() {
  if (Starting)
    Worker.withdraw(*std::exchange(Starting, nullptr));
  if (Pinning)
    Worker.withdraw(*std::exchange(Pinning, nullptr));
  return Devices;
}

GpuExecutor &Gpus::executorFor(Accelerator &Target) {
  return Executors.try_emplace(&Target, Target, Devices, Threads, Worker, Options).first->second;
}

/// Each stage takes a tenth of a second or so, and a program that ends waits for only one.
void Gpus::start() {
  for (const Backend &Kind : Devices.Backends) {
    for (Accelerator *Target : Devices.gpusOf(Kind)) {
      try {
        if (Worker.betweenStages())
          return;
        Target->setUp([] {});
        Best = Target;
        HasSearched = true;
        return;
      } catch (const DeviceError &) { // NOLINT(bugprone-empty-catch): the next may do.
      }
    }
  }
  HasSearched = true;
}

void Gpus::warmUp() {
  if (!list().IsInherited && !HasSearched && !Devices.Exiting)
    start();
  if (Best && !Devices.Exiting)
    Best->setUp([&] { Best->Copies.warmUp(); });
}

void Gpus::startInBackground() {
  constexpr double RetrySeconds = 0.5;
  if (poll() || Starting || Devices.Exiting || Devices.IsInherited || now() < NextTry)
    return;
  if (!Devices.startedDriver() && std::ranges::any_of(Devices.Backends, [](const Backend &Kind) {
        return Kind.IsReserved();
      })) {
    NextTry = now() + RetrySeconds;
    return;
  }
  // A device that is already open may be in use, so the other thread must leave it alone.
  if (std::ranges::any_of(Devices.loaded(), &Accelerator::IsOpen))
    return start();
  Cores.usable(); // The job reads it, and must not be the first to ask.
  Starting = Worker.post([this] {
    try {
      start();
    } catch (const std::bad_alloc &) {
      HasSearched = true;
    }
  });
}

bool Gpus::poll() {
  if (Starting && !Starting->hasEnded())
    return false;
  // The memory that copies go through takes as long to get as a few kernels do to build.
  if (std::exchange(Starting, nullptr) && Best && !Devices.Exiting)
    Pinning = Worker.post([this] {
      try {
        Best->setUp([&] { Best->Copies.warmUp(); });
      } catch (const DeviceError &) { // NOLINT(bugprone-empty-catch): the first copy will tell.
      }
    });
  if (Best && !Wanted.empty()) {
    GpuExecutor &Executor = executorFor(*Best);
    std::erase_if(Wanted, [&](const auto &Entry) { return Executor.isBuilt(Entry.first.Marked); });
    for (const auto &[Like, Bytes] : Wanted)
      Executor.buildInBackground(Like);
  }
  return HasSearched;
}

void Gpus::wantKernels(const Request &Like, std::uint64_t Bytes) {
  if (std::ranges::none_of(Wanted,
                           [&](const auto &Entry) { return &Entry.first.Marked == &Like.Marked; }))
    Wanted.emplace_back(Like, Bytes);
  poll();
}

GpuState Gpus::stateFor(const Loop &Marked) {
  if (!best())
    return {};
  GpuState Gpu = state();
  Gpu.HasKernel = executorFor(*Best).isBuilt(Marked);
  return Gpu;
}

GpuState Gpus::state() {
  if (!poll() || !Best)
    return {};
  std::uint64_t Unbuilt = 0;
  for (const auto &[Other, Bytes] : Wanted)
    Unbuilt += Bytes;
  return {.IsReady = (!Pinning || Pinning->hasEnded()) && !Best->isOccupied(),
          .UnbuiltBytes = Unbuilt,
          .BusRate = Best->Copies.rate(),
          .CopySeconds = Best->Copies.seconds(),
          .UsedBytes = Best->Buffers.leasedBytes()};
}

} // namespace parloop::runtime

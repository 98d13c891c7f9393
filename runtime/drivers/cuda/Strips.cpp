#include "runtime/drivers/cuda/Strips.h"
#include "runtime/support/HostMemory.h"
#include "runtime/support/HostState.h"

#include <bit>

namespace parloop::runtime::cuda {

namespace {

/// What a few adjacent threads copy. Kernels reach pinned memory at its address on the host.
struct Task {
  Address To, From;
  std::uint64_t Size;
};

} // namespace

/// The bus is slow to answer, so a thread waits for it only a few times.
static constexpr std::uint64_t BytesPerThread = 16;
static constexpr unsigned GroupSize = 128;

/// A task has 2^shift threads. They copy words if it is made of aligned ones, and otherwise bytes.
static constexpr const char *GatherText = R"(
.version 6.0
.target sm_50
.address_size 64
.visible .entry gather(.param .u64 tasks, .param .u32 count, .param .u32 shift) {
  .reg .pred %p, %bytewise;
  .reg .u32 %thread, %task, %n, %shift, %value;
  .reg .u64 %entry, %to, %from, %size, %at, %step, %a;
  mov.u32 %thread, %ctaid.x;
  mov.u32 %n, %ntid.x;
  mov.u32 %task, %tid.x;
  mad.lo.u32 %thread, %thread, %n, %task;
  ld.param.u32 %shift, [shift];
  shr.u32 %task, %thread, %shift;
  ld.param.u32 %n, [count];
  setp.ge.u32 %p, %task, %n;
  @%p ret;
  ld.param.u64 %entry, [tasks];
  mad.wide.u32 %entry, %task, 24, %entry;
  ld.global.u64 %to, [%entry];
  ld.global.u64 %from, [%entry + 8];
  ld.global.u64 %size, [%entry + 16];
  shl.b32 %n, %task, %shift;
  sub.u32 %n, %thread, %n;
  cvt.u64.u32 %at, %n;
  shl.b64 %step, 1, %shift;
  or.b64 %a, %to, %from;
  or.b64 %a, %a, %size;
  and.b64 %a, %a, 3;
  setp.ne.u64 %bytewise, %a, 0;
  @%bytewise bra bytes;
  shl.b64 %at, %at, 2;
  shl.b64 %step, %step, 2;
words:
  setp.ge.u64 %p, %at, %size;
  @%p ret;
  add.u64 %a, %from, %at;
  ld.global.u32 %value, [%a];
  add.u64 %a, %to, %at;
  st.global.u32 [%a], %value;
  add.u64 %at, %at, %step;
  bra words;
bytes:
  setp.ge.u64 %p, %at, %size;
  @%p ret;
  add.u64 %a, %from, %at;
  ld.global.u8 %value, [%a];
  add.u64 %a, %to, %at;
  st.global.u8 [%a], %value;
  add.u64 %at, %at, %step;
  bra bytes;
}
)";

Handle GatherKernel::offer(std::size_t Strips) {
  constexpr std::size_t WorthABuild = 1024;
  std::scoped_lock Held(Lock);
  if (!Function && (Offered += Strips) >= WorthABuild) {
    Function = nullptr;
    runGuarded([&] {
      DeviceScope Scope(Owner);
      if (Handle Module = nullptr; Cu.ModuleLoadData(&Module, GatherText) == 0)
        Cu.ModuleGetFunction(&*Function, Module, "gather");
    });
  }
  return Function.value_or(nullptr);
}

Result StripMover::gather(Handle Function, std::span<const Strip> Strips, char *Pinned, bool Sends,
                          Handle Stream) {
  // A task holds a strip of the mean size, so there are at most twice as many tasks as strips.
  std::uint64_t Mean = (Strips.back().Position + Strips.back().Size - 1) / Strips.size();
  unsigned Shift = std::bit_width(Mean / BytesPerThread), Count = 0;
  std::uint64_t LongestTask = BytesPerThread << Shift;
  for (const Strip &S : Strips)
    for (std::uint64_t Done = 0; Done < S.Size; Done += LongestTask) {
      Address There = S.Memory.Handle + S.Offset + Done,
              Here = addressOf(Pinned) + S.Position + Done;
      static_cast<Task *>(Table)[Count++] = {Sends ? There : Here, Sends ? Here : There,
                                             std::min(LongestTask, S.Size - Done)};
    }
  void *Arguments[] = {static_cast<void *>(&Table), &Count, &Shift};
  return Cu.LaunchKernel(Function, ((Count << Shift) + GroupSize - 1) / GroupSize, 1, 1, GroupSize,
                         1, 1, 0, Stream, Arguments, nullptr);
}

void StripMover::start(std::span<const Strip> Strips, char *Pinned, bool Sends, Handle Stream) {
  constexpr std::uint64_t FewStrips = 2, LongStrip = 128 << 10;
  const char *Action = Sends ? "copy to the device" : "copy from the device";
  bool AreMany = Strips.size() > FewStrips + Strips.back().Position / LongStrip;
  Handle Function = AreMany ? Code.offer(Strips.size()) : nullptr;
  constexpr std::size_t MostTasks = 2 * Channel::MostStrips;
  if (Function && (Table || Cu.MemHostAlloc(&Table, MostTasks * sizeof(Task), 0) == 0))
    return Cu.check(gather(Function, Strips, Pinned, Sends, Stream), Action);
  for (const Strip &S : Strips) {
    Address There = S.Memory.Handle + S.Offset;
    Cu.check(Sends ? Cu.MemcpyHtoDAsync(There, Pinned + S.Position, S.Size, Stream)
                   : Cu.MemcpyDtoHAsync(Pinned + S.Position, There, S.Size, Stream),
             Action);
  }
}

} // namespace parloop::runtime::cuda

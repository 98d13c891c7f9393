#include "runtime/drivers/cuda/Mover.h"

namespace parloop::runtime::cuda {

/// Each thread moves a word of four bytes.
static constexpr const char *MoveText = R"(
.version 7.0
.target sm_70
.address_size 64
.visible .entry move(.param .u64 to, .param .u64 from, .param .u64 size, .param .u64 bits)
{
  .reg .pred %p;
  .reg .b32 %thread, %group, %threads, %low, %high;
  .reg .b64 %at, %a;
  mov.u32 %thread, %tid.x;
  mov.u32 %group, %ctaid.x;
  mov.u32 %threads, %ntid.x;
  mad.lo.u32 %thread, %group, %threads, %thread;
  mul.wide.u32 %at, %thread, 4;
  ld.param.u64 %a, [size];
  setp.ge.u64 %p, %at, %a;
  @%p ret;
  ld.param.u64 %a, [bits];
  mov.b64 {%low, %high}, %a;
  and.b32 %thread, %thread, 1;
  setp.eq.u32 %p, %thread, 0;
  selp.b32 %low, %low, %high, %p;
  ld.param.u64 %a, [from];
  setp.ne.u64 %p, %a, 0;
  add.u64 %a, %a, %at;
  @%p ld.global.b32 %low, [%a];
  ld.param.u64 %a, [to];
  add.u64 %a, %a, %at;
  st.global.b32 [%a], %low;
  ret;
}
)";

bool Mover::move(Address To, Address From, std::uint64_t Size, std::uint64_t Bits) {
  constexpr std::uint64_t Word = 4, MostBytes = 4 << 20, WorthABuild = 512, GroupSize = 256;
  if ((To | From | Size) % Word != 0 || Size == 0 || Size > MostBytes)
    return false;
  if (++Offers == WorthABuild)
    Code = Build(MoveText, "move");
  Grid Threads = {.Groups = {(Size / Word - 1) / GroupSize + 1, 1, 1}, .Shape = {GroupSize, 1, 1}};
  return Code.Handle &&
         Work.add(Code, Threads, std::array<Argument, 4>{{{To}, {From}, {Size}, {Bits}}}, {});
}

} // namespace parloop::runtime::cuda

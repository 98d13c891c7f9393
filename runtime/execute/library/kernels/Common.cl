// What the library's kernels share. They are compiled as OpenCL C by a driver, and as CUDA by the
// build. T is the type of an element, SUM what a group adds up, and ITEMS a thread's share of a tile.
#ifdef __CUDA_ARCH__
typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned uint;
typedef unsigned long ulong;
#define KERNEL(Resident) extern "C" __attribute__((global, launch_bounds(GROUP, Resident)))
#define FUNCTION static __attribute__((device, always_inline))
#define SHARED __attribute__((shared))
#define GLOBAL
#define LOCAL
#define THREAD ((uint)__nvvm_read_ptx_sreg_tid_x())
#define GROUP_ID ((uint)__nvvm_read_ptx_sreg_ctaid_x())
#define GROUPS ((uint)__nvvm_read_ptx_sreg_nctaid_x())
#define syncGroup() __syncthreads()
#define popcount __builtin_popcount
#define atomic_add(Place, X) ((uint)__nvvm_atom_add_gen_i((int *)(Place), X))
#define atomic_min(Place, X) __nvvm_atom_min_gen_ui(Place, X)
#else
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif
#define KERNEL(Resident) kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
#define FUNCTION static inline __attribute__((always_inline))
#define SHARED local
#define GLOBAL global
#define LOCAL local
#define THREAD ((uint)get_local_id(0))
#define GROUP_ID ((uint)get_group_id(0))
#define GROUPS ((uint)get_num_groups(0))
#define syncGroup() barrier(CLK_LOCAL_MEM_FENCE)
#endif

#if defined(__CUDA_ARCH__) || defined(__NV_CL_C_VERSION)
#define HAS_WARPS
#define UNROLL _Pragma("unroll")
#define syncWarp() __asm__ volatile("bar.warp.sync -1;" ::: "memory")
#define readWord(Place) (*(Place))
#define writeWord(Place, X) (*(Place) = (X))
#else
// Elsewhere plain accesses would count as a race.
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#define readWord(Place) atom_add(Place, 0UL)
#define writeWord(Place, X) atom_xchg(Place, X)
// A warp is then any 32 threads in a row, and all warps must do the same.
#define UNROLL
#define syncWarp() syncGroup()
#endif

#define GROUP 256
#define WARPS (GROUP / 32)
#define LANE (THREAD % 32)
#define WARP (THREAD / 32)
#define TILE (GROUP * ITEMS)
/// The sum of nothing, which for floats is -0.
#define NOTHING ((SUM)(-(SUM)0))

typedef union {
  ulong Bits;
  uint Halves[2];
  SUM Value;
} Pun;
#define HALVES (sizeof(SUM) == 8 ? 2 : 1)

typedef struct {
  SUM Values[GROUP];
  SUM Totals[WARPS];
  SUM Prefix;
  uint Ticket, Nearest;
} Exchange;

/// The X of the lane that is Distance lower, or anything if there is none.
FUNCTION SUM fromBelow(SUM X, uint Distance, LOCAL Exchange *Shared) {
#ifdef HAS_WARPS
  Pun Own = {0};
  Own.Value = X;
  for (int H = 0; H < HALVES; ++H)
    __asm__ volatile("shfl.sync.up.b32 %0, %0, %1, 0, -1;" : "+r"(Own.Halves[H]) : "r"(Distance));
  return Own.Value;
#else
  Shared->Values[THREAD] = X;
  syncGroup();
  X = Shared->Values[(THREAD - Distance) % GROUP];
  syncGroup();
  return X;
#endif
}

/// The sum of X over the lower threads of the group. A barrier must come before the next call.
FUNCTION SUM sumBelow(SUM X, SUM *Total, LOCAL Exchange *Shared) {
  UNROLL
  for (uint Distance = 1; Distance < 32; Distance *= 2) {
    SUM Lower = fromBelow(X, Distance, Shared);
    X += LANE >= Distance ? Lower : NOTHING;
  }
  if (LANE == 31)
    Shared->Totals[WARP] = X;
  X = fromBelow(X, 1, Shared);
  syncGroup();
  SUM Below = NOTHING, All = NOTHING;
  UNROLL
  for (uint W = 0; W < WARPS; ++W) {
    Below = W == WARP ? All : Below;
    All += Shared->Totals[W];
  }
  *Total = All;
  return Below + (LANE != 0 ? X : NOTHING);
}

/// Tiles are handed out in order, so a group waits only for groups that are running.
FUNCTION uint takeTile(GLOBAL uint *Tickets, LOCAL Exchange *Shared) {
  if (THREAD == 0) {
    Shared->Ticket = GROUPS == 1 ? 0 : atomic_add(Tickets, 1);
    Shared->Nearest = GROUP;
  }
  syncGroup();
  return Shared->Ticket;
}

/// How many of Count elements lie in the tile that begins at First.
FUNCTION uint sizeOfTile(ulong First, ulong Count) {
  return Count - First < TILE ? Count - First : TILE;
}

// The tiles of one pass tell each other their sums in words that start as 0 (Merrill and Garland,
// "Single-pass parallel prefix scan with decoupled look-back", 2016). Each word has a tag beside 32
// bits of the value, so no fence is needed. Word 0 holds the tickets.
#define OF_TILE 1
#define UP_TO_TILE 2

FUNCTION void publish(GLOBAL volatile ulong *Words, uint Tile, SUM Value, uint Tag) {
  Pun Own = {0};
  Own.Value = Value;
  for (int H = 0; H < HALVES; ++H)
    writeWord(Words + (Tile + 1UL) * HALVES + H, (ulong)Tag << 32 | Own.Halves[H]);
}

/// The sum of Initial and all earlier tiles. It adds them from left to right, so the bits do not
/// depend on how far the other groups have come.
FUNCTION SUM sumOfEarlierTiles(GLOBAL volatile ulong *Words, uint Tile, SUM Initial,
                               LOCAL Exchange *Shared) {
  for (uint Nearest = GROUP; Nearest == GROUP;) {
    Pun Other = {0};
    Other.Value = Initial;
    uint Tag = THREAD < Tile ? 0 : UP_TO_TILE;
    while (Tag == 0) {
      ulong Low = readWord(Words + (ulong)(Tile - THREAD) * HALVES);
      ulong High = HALVES == 2 ? readWord(Words + (ulong)(Tile - THREAD) * HALVES + 1) : Low;
      Other.Bits = High << 32 | (uint)Low;
      Tag = Low >> 32 == High >> 32 ? Low >> 32 : 0;
    }
    Shared->Values[THREAD] = Other.Value;
    if (Tag == UP_TO_TILE)
      atomic_min(&Shared->Nearest, THREAD);
    syncGroup();
    Nearest = Shared->Nearest;
    if (THREAD == 0 && Nearest != GROUP) {
      SUM Total = Shared->Values[Nearest];
#pragma unroll 8
      for (int Back = Nearest - 1; Back >= 0; --Back)
        Total += Shared->Values[Back];
      Shared->Prefix = Total;
    }
    syncGroup();
  }
  return Shared->Prefix;
}

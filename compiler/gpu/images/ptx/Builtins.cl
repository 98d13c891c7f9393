// The OpenCL built-ins that are instructions on NVIDIA's GPUs. This text precedes every kernel, so
// it leaves no macro behind. A name that is defined here hides Clang's declarations of it; any other
// built-in comes from libclc. Ptx.cpp explains IF_MENTIONED.
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define BUILTIN static inline __attribute__((overloadable, always_inline))

#define WORK_ITEM(NAME, REGISTER)                                                                  \
  BUILTIN size_t NAME(uint d) {                                                                    \
    return (uint)(d == 0   ? __nvvm_read_ptx_sreg_##REGISTER##_x()                                 \
                  : d == 1 ? __nvvm_read_ptx_sreg_##REGISTER##_y()                                 \
                           : __nvvm_read_ptx_sreg_##REGISTER##_z());                               \
  }
WORK_ITEM(get_local_id, tid)
WORK_ITEM(get_local_size, ntid)
WORK_ITEM(get_group_id, ctaid)
WORK_ITEM(get_num_groups, nctaid)
BUILTIN size_t get_global_id(uint d) {
  return get_group_id(d) * get_local_size(d) + get_local_id(d);
}
BUILTIN size_t get_global_size(uint d) { return get_num_groups(d) * get_local_size(d); }
BUILTIN void barrier(cl_mem_fence_flags flags) { __syncthreads(); }

#define RELAXED __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE
#define ATOMIC(NAME, OPERATION, SPACE, T)                                                          \
  BUILTIN T NAME(volatile SPACE T *p, T x) { return __scoped_atomic_##OPERATION(p, x, RELAXED); }
#define ATOMICS_IN(SPACE, PREFIX, T)                                                               \
  ATOMIC(PREFIX##_add, fetch_add, SPACE, T)                                                        \
  ATOMIC(PREFIX##_sub, fetch_sub, SPACE, T)                                                        \
  ATOMIC(PREFIX##_and, fetch_and, SPACE, T)                                                        \
  ATOMIC(PREFIX##_or, fetch_or, SPACE, T)                                                          \
  ATOMIC(PREFIX##_xor, fetch_xor, SPACE, T)                                                        \
  ATOMIC(PREFIX##_min, fetch_min, SPACE, T)                                                        \
  ATOMIC(PREFIX##_max, fetch_max, SPACE, T)                                                        \
  ATOMIC(PREFIX##_xchg, exchange_n, SPACE, T)                                                      \
  BUILTIN T PREFIX##_cmpxchg(volatile SPACE T *p, T old, T x) {                                    \
    __scoped_atomic_compare_exchange_n(p, &old, x, false, __ATOMIC_RELAXED, RELAXED);              \
    return old;                                                                                    \
  }
#define ATOMICS(PREFIX, T) ATOMICS_IN(__global, PREFIX, T) ATOMICS_IN(__local, PREFIX, T)
IF_MENTIONED(atomic_) ATOMICS(atomic, int)
IF_MENTIONED(atomic_) ATOMICS(atomic, uint)
IF_MENTIONED(atom_) ATOMICS(atom, long)
IF_MENTIONED(atom_) ATOMICS(atom, ulong)

// The hardware flushes denormal floats here, though not doubles.
BUILTIN void parloop_native_add(volatile __global float *p, float x) {
  __scoped_atomic_fetch_add(p, x, RELAXED);
}
BUILTIN void parloop_native_add(volatile __global double *p, double x) {
  __scoped_atomic_fetch_add(p, x, RELAXED);
}

#define EXTREMES(T, UNSIGNED, BITS)                                                                \
  BUILTIN T min(T x, T y) { return y < x ? y : x; }                                                \
  BUILTIN T max(T x, T y) { return x < y ? y : x; }
#define ABS(T, UNSIGNED, BITS) BUILTIN UNSIGNED abs(T x) { return x < 0 ? -(UNSIGNED)x : x; }
#define POPCOUNT(T, UNSIGNED, BITS)                                                                \
  BUILTIN T popcount(T x) { return __builtin_popcountg((UNSIGNED)x); }
#define CLZ(T, UNSIGNED, BITS) BUILTIN T clz(T x) { return __builtin_clzg((UNSIGNED)x, BITS); }
#define ROTATE(T, UNSIGNED, BITS)                                                                  \
  BUILTIN T rotate(T x, T y) { return __builtin_rotateleft##BITS(x, y); }
#define INTEGERS(DEFINE)                                                                           \
  DEFINE(char, uchar, 8) DEFINE(uchar, uchar, 8)                                                   \
  DEFINE(short, ushort, 16) DEFINE(ushort, ushort, 16)                                             \
  DEFINE(int, uint, 32) DEFINE(uint, uint, 32)                                                     \
  DEFINE(long, ulong, 64) DEFINE(ulong, ulong, 64)
INTEGERS(EXTREMES)
IF_MENTIONED(abs) INTEGERS(ABS)
IF_MENTIONED(popcount) INTEGERS(POPCOUNT)
IF_MENTIONED(clz) INTEGERS(CLZ)
IF_MENTIONED(rotate) INTEGERS(ROTATE)

#define HIGH_HALF(T, WIDER, BITS) BUILTIN T mul_hi(T x, T y) { return (WIDER)x * y >> BITS; }
IF_MENTIONED(mul_hi) HIGH_HALF(char, int, 8)
IF_MENTIONED(mul_hi) HIGH_HALF(uchar, uint, 8)
IF_MENTIONED(mul_hi) HIGH_HALF(short, int, 16)
IF_MENTIONED(mul_hi) HIGH_HALF(ushort, uint, 16)
IF_MENTIONED(mul_hi) HIGH_HALF(int, long, 32)
IF_MENTIONED(mul_hi) HIGH_HALF(uint, ulong, 32)
// LLVM may widen what feeds a 128-bit product, a division too, and has no routine for that here.
#define HIGH_WORD(T, SUFFIX)                                                                       \
  BUILTIN T mul_hi(T x, T y) {                                                                     \
    __asm__("mul.hi." SUFFIX " %0, %1, %2;" : "=l"(x) : "l"(x), "l"(y));                           \
    return x;                                                                                      \
  }
IF_MENTIONED(mul_hi) HIGH_WORD(long, "s64")
IF_MENTIONED(mul_hi) HIGH_WORD(ulong, "u64")

#pragma OPENCL EXTENSION cl_khr_fp16 : enable
BUILTIN float vload_half(size_t i, const __private half *p) { return p[i]; }
BUILTIN void vstore_half_rte(float x, size_t i, __private half *p) { p[i] = x; }
BUILTIN void vstore_half_rte(double x, size_t i, __private half *p) { p[i] = x; }
#pragma OPENCL EXTENSION cl_khr_fp16 : disable

#undef ABS
#undef ATOMIC
#undef ATOMICS
#undef ATOMICS_IN
#undef BUILTIN
#undef CLZ
#undef EXTREMES
#undef HIGH_HALF
#undef HIGH_WORD
#undef INTEGERS
#undef POPCOUNT
#undef RELAXED
#undef ROTATE
#undef WORK_ITEM

// The functions that kernels may call, a paragraph each. A kernel gets those that it names, and
// those that they name in turn, which must come earlier.
// A paragraph with $real is there twice: for floats, where $f is `f` and $digits is 24, and for
// doubles.

float fdiv(float x, float y) {
#ifdef PARLOOP_EXACT_DIVIDE
  return x / y;
#else
  return (float)((double)x / (double)y);
#endif
}

float fsqrt(float x) {
#ifdef PARLOOP_EXACT_DIVIDE
  return sqrt(x);
#else
  return (float)sqrt((double)x);
#endif
}

// The rough_ functions are for -fapprox-func. Unlike native_divide, this keeps denormals.
float rough_divide(float x, float y) {
#ifdef PARLOOP_PTX
  __asm__("div.full.f32 %0, %0, %1;" : "+f"(x) : "f"(y));
  return x;
#else
  return x / y;
#endif
}

float rough_sqrtf(float x) {
#ifdef PARLOOP_PTX
  return __nvvm_sqrt_approx_f(x);
#else
  return sqrt(x);
#endif
}

float rough_exp2f(float x) { return native_exp2(x); }

float rough_expf(float x) { return native_exp2(x * 1.44269504f); }

float rough_exp10f(float x) { return native_exp2(x * 3.32192809f); }

// The hardware's error is absolute, so a series takes over where the result is small.
float rough_log2f(float x) {
  float t = x - 1;
  return fabs(t) < 0.03f ? t * fma(fma(0.48089835f, t, -0.72134752f), t, 1.44269504f)
                         : native_log2(x);
}

float rough_logf(float x) { return rough_log2f(x) * 0.69314718f; }

float rough_log10f(float x) { return rough_log2f(x) * 0.30103f; }

float rough_sinf(float x) {
  return fabs(x) < 0.125f ? x * fma(x * x, -1.0f / 6, 1.0f) : native_sin(x);
}

float rough_cosf(float x) { return native_cos(x); }

float rough_tanhf(float x) {
  float square = x * x;
  return square < 0.01f ? x * fma(fma(square, 2.0f / 15, -1.0f / 3), square, 1.0f)
                        : 1 - native_divide(2.0f, native_exp2(x * 2.88539008f) + 1);
}

float rough_powf(float x, float y) {
  if (y == 2)
    return x * x;
  return x > 0 && isfinite(x * y) ? native_exp2(y * rough_log2f(x)) : pow(x, y);
}

long quotient_signed(long x, long y) { return y == -1 ? (long)(0 - (ulong)x) : x / (y ? y : 1); }

long modulus_signed(long x, long y) { return x % (y == 0 || y == -1 ? 1 : y); }

ulong quotient_unsigned(ulong x, ulong y) { return x / (y ? y : 1); }

ulong modulus_unsigned(ulong x, ulong y) { return x % (y ? y : 1); }

float half_to_float(ushort bits) { return vload_half(0, (const __private half *)&bits); }

ushort float_to_half(float x) {
  ushort bits;
  vstore_half_rte(x, 0, (__private half *)&bits);
  return bits;
}

float bfloat_to_float(ushort bits) { return as_float((uint)bits << 16); }

ushort float_to_bfloat(float x) {
  uint bits = as_uint(x);
  return isnan(x) ? bits >> 16 | 0x40 : (bits + 0x7FFF + (bits >> 16 & 1)) >> 16;
}

// A second rounding, to fewer bits, then gives what a single one would.
float round_to_odd(double x) {
  float nearest = (float)x;
  if (isnan(x) || (double)nearest == x)
    return nearest;
  return as_float((as_uint(nearest) - (fabs((double)nearest) > fabs(x))) | 1);
}

ushort double_to_half(double x) { return float_to_half(round_to_odd(x)); }

ushort double_to_bfloat(double x) { return float_to_bfloat(round_to_odd(x)); }

bool is_moderate(double x) { return x == 0 || (fabs(x) > 1e-150 && fabs(x) < 1e150); }

double log_hypot(double x, double y) {
  double major = fmax(fabs(x), fabs(y)), minor = fmin(fabs(x), fabs(y));
  if (!(major > 0.5 && major < 2))
    return log(hypot(x, y));
  double square = major * major;
  return 0.5 * log1p(fma(minor, minor, square - 1) + fma(major, major, -square));
}

int frexp_exponent$f($real x) {
  int exponent;
  frexp(x, &exponent);
  return isfinite(x) ? exponent : 0;
}

$real frexp_fraction$f($real x) {
  int exponent;
  return frexp(x, &exponent);
}

$real modf_fraction$f($real x) { return copysign(isinf(x) ? 0.0$f : x - trunc(x), x); }

// x to the whole power n, or a NaN if that needs rounding.
$real whole_power$f($real x, uint n) {
  $real result = 1;
  for (;; n /= 2) {
    $real product = result * x, square = x * x;
    if (n % 2 && fma(result, x, -product) != 0)
      return NAN;
    result = n % 2 ? product : result;
    if (n < 2)
      return result;
    if (fma(x, x, -square) != 0)
      return NAN;
    x = square;
  }
}

// No library promises the results that it could represent exactly, so the exact_ functions do.
$real exact_exp2$f($real x) {
  return x == rint(x) && fabs(x) < 2000 ? ldexp(1.0$f, (int)x) : exp2(x);
}

$real exact_log2$f($real x) {
  int exponent;
  return frexp(x, &exponent) == 0.5$f ? ($real)(exponent - 1) : log2(x);
}

$real exact_exp10$f($real x) {
  $real exact = x == rint(x) && x >= 0 && x <= 22 ? whole_power$f(10, (uint)x) : NAN;
  return isnan(exact) ? exp10(x) : exact;
}

$real exact_log10$f($real x) {
  $real r = log10(x), n = rint(r);
  return fabs(r - n) < 1e-4$f && n >= 0 && n <= 22 && whole_power$f(10, (uint)n) == x ? n : r;
}

// A representable power is a whole power of a representable root of x, or of its inverse.
$real exact_pow$f($real x, $real y) {
  if (y == 2)
    return x * x;
  $real base = x, n = fabs(y);
  bool exact = n < 2000 && 1024 * n == rint(1024 * n) && x != 0 && isfinite(x);
  for (; exact && n != rint(n); n *= 2) {
    $real root = sqrt(base);
    root += fma(-root, root, base) / (2 * root);
    exact = fma(root, root, -base) == 0;
    base = root;
  }
  if (exact && y < 0) {
    int exponent;
    exact = fabs(frexp(base, &exponent)) == 0.5$f;
    base = ldexp(copysign(1.0$f, base), 1 - exponent);
  }
  $real power = exact ? whole_power$f(base, (uint)n) : NAN;
  return isnan(power) ? pow(x, y) : power;
}

// A representable root has a third of the digits, so rounding an estimate to those finds it.
$real exact_cbrt$f($real x) {
  $real r = cbrt(x), spread = r * ($real)((1L << ($digits - ($digits + 2) / 3)) + 1);
  $real root = spread - (spread - r);
  bool near = fabs(root - r) < fabs(r) * (16.0$f / (1L << $digits));
  return near && root * root * root == x ? root : r;
}

// One step of Newton's method on an exact residual leaves half an ulp, and a little.
$real exact_hypot$f($real x, $real y) {
  $real a = fmax(fabs(x), fabs(y)), b = fmin(fabs(x), fabs(y));
  if (!isfinite(x) || !isfinite(y) || a == 0)
    return isinf(a) ? a : fabs(x) + fabs(y);
  int exponent = 0;
  if (a < 0x1p-30$f || a > 0x1p30$f) {
    a = frexp(a, &exponent);
    b = ldexp(b, -exponent);
  }
  $real p = a * a, q = b * b, r = sqrt(p + q), s = r * r;
  r += ((p - s) + q + (fma(a, a, -p) + fma(b, b, -q) - fma(r, r, -s))) / (2 * r);
  return exponent ? ldexp(r, exponent) : r;
}

// Beyond the limit no factorial is representable.
$real exact_tgamma$f($real x) {
  if (!(x == rint(x) && x >= 1 && x <= ($digits == 24 ? 14 : 23)))
    return tgamma(x);
  $real product = 1;
  while (x > 2)
    product *= --x;
  return product;
}

// The parts are the low and the high half of the quotient, then of the remainder.
ulong divide_128(ulong low, ulong high, ulong by_low, ulong by_high, int part) {
  ulong rest_low = 0, rest_high = 0;
  for (int bit = 0; bit < 128; ++bit) {
    bool carry = rest_high >> 63;
    rest_high = rest_high << 1 | rest_low >> 63;
    rest_low = rest_low << 1 | high >> 63;
    high = high << 1 | low >> 63;
    low <<= 1;
    if (carry || rest_high > by_high || (rest_high == by_high && rest_low >= by_low)) {
      rest_high -= by_high + (rest_low < by_low);
      rest_low -= by_low;
      low |= 1;
    }
  }
  return part == 0 ? low : part == 1 ? high : part == 2 ? rest_low : rest_high;
}

uint lane_index(void) {
  return get_local_id(0) +
         get_local_size(0) * (get_local_id(1) + get_local_size(1) * get_local_id(2));
}

uint lane_count(void) { return get_local_size(0) * get_local_size(1) * get_local_size(2); }

uint group_index(void) {
  return get_group_id(0) +
         get_num_groups(0) * (get_group_id(1) + get_num_groups(1) * get_group_id(2));
}

#define wait_for_group() barrier(CLK_LOCAL_MEM_FENCE)

#define wait_for_stores() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)

// Exchanges a value with the thread of the warp whose number differs in the bit `span`.
uint swap_uint(uint x, uint span) {
#if defined(PARLOOP_PTX) || defined(__NV_CL_C_VERSION)
  __asm__ volatile("shfl.sync.bfly.b32 %0, %1, %2, $LastWarpLane, -1;" : "=r"(x) : "r"(x), "r"(span));
#endif
  return x;
}

ulong swap_ulong(ulong x, uint span) {
  uint low = swap_uint((uint)x, span);
  return (ulong)swap_uint((uint)(x >> 32), span) << 32 | low;
}

// get_local_id(0), but nothing that follows from it is computed earlier and kept in a register.
uint fresh_local_id(void) {
  uint id = get_local_id(0);
#ifdef PARLOOP_PTX
  __asm__ volatile("mov.u32 %0, %%tid.x;" : "=r"(id));
  __builtin_assume(id < $MaxGroupSize);
#endif
  return id;
}

uint agreed_word(__local uint *words, uint at) { return words[at]; }

// PTX is made for old GPUs. The runtime enables a line that names compute capabilities, if the
// device has one of them.
bool has_matrix_units(void) {
  uint answer = 0;
#ifdef PARLOOP_PTX
  __asm__("// sm 80-999: mov.u32 %0, 1;" : "+r"(answer));
#endif
  return answer;
}

// A warp adds the product of a 16 by 4 and a 4 by 8 matrix to its sums, if it has matrix units.
// Thread 4 * g + t brings column t of the rows g and g + 8 on the left, and row t of column g on the
// right. It has the sums of those two rows, `pitch` apart, in the columns 2 * t and 2 * t + 1.
void multiply_fragments(double *sums, uint at, uint pitch, double upper, double lower,
                        double right) {
#ifdef PARLOOP_PTX
  __asm__ volatile(
      "// sm 80-89: mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0,%1},{%4},{%6},{%0,%1};\n\t"
      "// sm 80-89: mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%2,%3},{%5},{%6},{%2,%3};\n\t"
      "// sm 90-999: mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 "
      "{%0,%1,%2,%3},{%4,%5},{%6},{%0,%1,%2,%3};"
      : "+d"(sums[at]), "+d"(sums[at + 1]), "+d"(sums[at + pitch]), "+d"(sums[at + pitch + 1])
      : "d"(upper), "d"(lower), "d"(right));
#endif
}

// A word that other threads may be changing. Elsewhere a plain load would count as a race.
ulong peek(__global ulong *word) {
#if defined(PARLOOP_PTX) || defined(__NV_CL_C_VERSION)
  return *(volatile __global ulong *)word;
#else
  return atom_add(word, 0UL);
#endif
}

uint read_stop(__global void *status) {
#ifdef PARLOOP_PTX
  // The thread that would raise the stop may be waiting for this one, to go on together.
  __asm__ volatile("nanosleep.u32 0;");
#endif
#if defined(PARLOOP_PTX) || defined(__NV_CL_C_VERSION)
  return *(volatile __global uint *)status;
#else
  return atomic_or((__global uint *)status, 0u);
#endif
}

void raise_stop(__global void *status, uint stop) {
  if (read_stop(status) < stop)
    atomic_max((__global uint *)status, stop);
}

ulong page_key(uint window, long address) {
  return ((ulong)address >> $PageShift << $WindowBits | window) + 1;
}

ulong hash_page(ulong key) { return key * $PageHashFactor >> 32; }

// Where the buffer holds a host address, or -1 if that is not in the window.
long locate(__global const ulong *table, uint window, long address) {
  ulong key = page_key(window, address);
  for (ulong pair = hash_page(key);; ++pair) {
    __global const ulong *entry = table + 1 + 2 * (pair & table[0]);
    if (entry[0] == key) {
      uint byte = address & ((1 << $PageShift) - 1), hole = entry[1];
      return byte - (hole >> 16) < (hole & 0xFFFF) ? -1 : (entry[1] >> 32 << $PageShift) + byte;
    }
    if (entry[0] == 0)
      return -1;
  }
}

__attribute__((noinline))
void report_page(__global ulong *misses, __global void *status, uint window, long address) {
  ulong key = page_key(window, address);
  __global ulong *word = misses + 1 + (hash_page(key) & misses[0]);
  if (peek(word) == key)
    return;
  atom_xchg(word, key);
  raise_stop(status, $Incomplete);
}

typedef struct {
  ulong begin, end, seen_begin, seen_end, claim, claim_step, shadow_shift, shadow_bias, owners;
} access_state;

// What a shadow word becomes when it is claimed, or 0 for a conflict.
ulong next_shadow(ulong Old, ulong Claim) {
  const uint Untouched = $Untouched, Shared = $Shared, Agreed = $Agreed, FirstOwner = $FirstOwner;
  const uint OwnerReads = $OwnerReads, OwnerWrites = $OwnerWrites, OwnerStep = $OwnerStep;
  $NextShadow
}

bool claim_word(__global ulong *word, ulong claim) {
  for (ulong old = peek(word);;) {
    ulong next = next_shadow(old, claim);
    if (next == 0 || next == old)
      return next != 0;
    ulong seen = atom_cmpxchg(word, old, next);
    if (seen == old)
      return true;
    old = seen;
  }
}

// Returns whether the access may be made. Outside the innermost grid level, the position is -1.
__attribute__((noinline))
bool visit_access(__global void *states, __global void *shadow, __global void *status, uint access,
                  ulong address, uint size, uint iteration, uint position, ulong stored) {
  __global access_state *own = (__global access_state *)states + access;
  // Not by the member's name, since LLVM writes invalid SPIR-V for a structure's first.
  ulong begin = ((__global ulong *)states)[access * (sizeof(access_state) / 8)];
  if (address < begin || address >= own->end || own->end - address < size || address % size) {
    ulong end = min(address, ~0UL >> 1) + size;
    if (address < peek(&own->seen_begin))
      atom_min(&own->seen_begin, address);
    if (end > peek(&own->seen_end))
      atom_max(&own->seen_end, end);
    raise_stop(status, $Incomplete);
    return false;
  }
  if (!own->claim)
    return true;
  uint owner = own->owners == $ByPosition ? position : iteration, shift = own->shadow_shift;
  ulong claim = owner == ~0u ? $Shared : own->claim + owner * own->claim_step;
  for (uint byte = 0; byte < size; byte += 1u << shift) {
    ulong value = own->owners == $ByEqualStores ? stored >> 8 * byte << (64 - (8u << shift)) : 0;
    __global ulong *word = (__global ulong *)shadow + (((address + byte) >> shift) + own->shadow_bias);
    if (!claim_word(word, claim | value)) {
      raise_stop(status, $FirstConflict + access);
      return false;
    }
  }
  return true;
}

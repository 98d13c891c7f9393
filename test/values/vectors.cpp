// Vector types and SSE2's intrinsics give the plain build's bits.
// REQUIRES: x86-64
// RUN: %check-run --build 'cpu,opencl -O2' %s
// RUN: %check-run --build 'cpu -O0' %s -march=native
#include "Inputs/lanes.h"

typedef float Four __attribute__((vector_size(16)));
typedef short Shorts __attribute__((vector_size(16)));
typedef unsigned char Bytes __attribute__((vector_size(8)));
typedef float float4 __attribute__((ext_vector_type(4)));
typedef float float3 __attribute__((ext_vector_type(3)));
typedef int int4 __attribute__((ext_vector_type(4)));

static Four twice(Four x) { return x + x; }

static void language() {
  [[parallel]] for (int i = 0; i < N; ++i) { // expect: parallel
    Keeper keep{out[i]};
    Four a = *(Four *)floats[i], b = {floats[i][4], 2, floats[i][5]};
    Shorts s = *(Shorts *)ints[i], t = (Shorts)a;
    keep(a * b + a, twice(a) - 1.5f, -a / (b + 3), a < b, a > b ? a : b, !(a == b), s * t + s, s >> 3, s << (t & 7), ~s, -s);
    keep(s / (t | 1 | 2), s && t, __builtin_convertvector(s, Bytes), (long)__builtin_convertvector(t, Bytes));
    keep(__builtin_shufflevector(a, b, 7, 0, 5, 2), __builtin_elementwise_max(s, t), __builtin_reduce_add(s));
    a[i & 3] = b[ints[i][0] & 3];
    a *= b;
    float4 v = a;
    v.xz += v.wy;
    v.y = twice(a)[2];
    float3 w = v.zyx * v.xxw;
    keep(v, w.x + w.z, v.hi, v.odd.y, (int4){1, 0, -1, i} ? v : (float4)1, i & 1 ? v : -v);
  }
  report("language");
}

static void sse2() {
  [[parallel]] for (int i = 0; i < N; ++i) { // expect: parallel
    Keeper keep{out[i]};
    __m128 a = _mm_loadu_ps(floats[i] + 1), b = _mm_load_ps(floats[i + 1]);
    __m128d c = _mm_loadu_pd(doubles[i] + 1), d = _mm_load_sd(doubles[i + 1]);
    __m128 odd = _mm_setr_ps(NAN, -0.0f, 3e9f * (i - 2), i - 2.5f);
    keep(_mm_min_ps(a, odd), _mm_max_ps(odd, _mm_setzero_ps()), _mm_min_sd(c, d), _mm_sqrt_ps(_mm_mul_ps(a, a)));
    keep(_mm_cmplt_ps(a, odd), _mm_cmpnle_ps(a, odd), _mm_cmpord_ps(a, odd), _mm_cmpge_sd(c, d), _mm_comineq_ss(a, odd));
    keep(_mm_cvtps_epi32(odd), _mm_cvttps_epi32(odd), _mm_cvtpd_epi32(c), _mm_cvtsd_si32(c), _mm_cvttss_si64(a));
    keep(_mm_cvtpd_ps(c), _mm_cvtps_pd(a), _mm_cvtsd_ss(a, c), _mm_movemask_ps(a), _mm_andnot_ps(a, b));
    keep(_mm_shuffle_ps(a, b, 0x6C), _mm_shuffle_pd(c, d, 1), _mm_movehl_ps(a, b), _mm_unpacklo_ps(a, b));
    __m128i x = _mm_loadu_si128((const __m128i *)(ints[i] + 1)), y = _mm_cvtps_epi32(_mm_mul_ps(a, b));
    keep(_mm_packs_epi32(x, y), _mm_packus_epi16(y, x), _mm_mul_epu32(x, y), _mm_mulhi_epi16(x, y), _mm_madd_epi16(x, x));
    keep(_mm_avg_epu8(x, y), _mm_sad_epu8(x, y), _mm_adds_epi16(x, x), _mm_subs_epu8(x, y), _mm_min_epu8(x, y));
    keep(_mm_slli_epi32(x, i % 40), _mm_srai_epi16(x, i % 20), _mm_srl_epi64(x, _mm_cvtsi32_si128(i)), _mm_srli_si128(x, 5));
    keep(_mm_shuffle_epi32(x, 0x93), _mm_shufflehi_epi16(x, 0x1B), _mm_shufflelo_epi16(x, 0x4E), _mm_extract_epi16(x, 5));
    keep(_mm_insert_epi16(x, i, 3), _mm_movemask_epi8(x), _mm_cmpgt_epi8(x, y), _mm_cvtepi32_ps(x), _mm_slli_si128(x, 3));
    _mm_storeu_ps((float *)*keep.next + 1, a);
  }
  report("sse2");
}

// Processors do not agree on an estimate.
static void estimate() {
  [[parallel]] for (int i = 0; i < N; ++i) // expect: sequential
    _mm_store_ps((float *)out[i][0], _mm_rcp_ps(_mm_load_ps(floats[i])));
  report("estimate");
}

int main() {
  fill();
  language();
  sse2();
  estimate();
}

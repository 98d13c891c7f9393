// Vector types and x86 intrinsics give the plain build's bits.
// REQUIRES: x86-64
// RUN: %check-run --build 'cpu,opencl -O2' %s -std=c++20 -flax-vector-conversions
// RUN: %check-run --build 'cpu -O0' %s -std=c++20 -flax-vector-conversions -march=native
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <immintrin.h>

enum { N = 96, Results = 64 };
alignas(64) static float floats[N + 4][16];
alignas(64) static double doubles[N + 4][8];
alignas(64) static std::int32_t ints[N + 4][16];
alignas(64) static std::int32_t out[N][Results][16];

/// Keeps the bits of each result.
struct Keeper {
  std::int32_t (*next)[16];
  template <typename... T> void operator()(T... values) { (std::memcpy(next++, &values, sizeof values), ...); }
};

static void report(const char *title) {
  std::printf("%s", title);
  for (int r = 0; r < Results; ++r) {
    unsigned hash = 0;
    for (int i = 0; i < N; ++i)
      for (int word : out[i][r])
        hash = (hash ^ hash >> 15) * 2654435761U + word;
    if (hash)
      std::printf(" %d:%08x", r, hash);
  }
  std::printf("\n");
  std::memset(out, 0, sizeof out);
}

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

#ifdef __AVX2__
static void avx2() {
  [[parallel]] for (int i = 0; i < N; ++i) { // expect: any
    Keeper keep{out[i]};
    __m256 a = _mm256_loadu_ps(floats[i] + 1), b = _mm256_load_ps(floats[i + 1]);
    __m256d c = _mm256_loadu_pd(doubles[i] + 1), d = _mm256_load_pd(doubles[i + 1]);
    __m256i x = _mm256_loadu_si256((const __m256i *)(ints[i] + 1)), y = _mm256_cvttps_epi32(b);
    __m128 low = _mm256_castps256_ps128(a), high = _mm256_extractf128_ps(a, 1);
    keep(_mm256_hadd_ps(a, b), _mm256_hsub_pd(c, d), _mm256_addsub_ps(a, b), _mm256_fmadd_ps(a, b, a), _mm256_fmsubadd_pd(c, d, c));
    keep(_mm256_dp_ps(a, b, 0x7D), _mm256_round_ps(a, 0), _mm256_floor_pd(c), _mm_ceil_ss(low, high), _mm256_cmp_ps(a, b, _CMP_NGE_UQ));
    keep(_mm256_blend_ps(a, b, 0x59), _mm256_blendv_pd(c, d, c), _mm256_blend_epi16(x, y, 0x35), _mm256_shuffle_pd(c, d, 6));
    keep(_mm256_permute_pd(c, 9), _mm256_permute_ps(a, 0x72), _mm256_permutevar_pd(c, x), _mm256_permutevar8x32_ps(a, x));
    keep(_mm256_permute4x64_pd(c, 0x2D), _mm256_permute2f128_ps(a, b, 0x83), _mm256_insertf128_ps(b, low, 1), _mm_insert_ps(low, high, 0x94));
    keep(_mm256_shuffle_epi8(x, y), _mm256_alignr_epi8(x, y, 5), _mm256_packus_epi32(y, x), _mm256_hadd_epi32(x, y), _mm256_mul_epi32(x, y));
    keep(_mm256_srav_epi32(x, y), _mm256_sllv_epi64(x, _mm256_set1_epi64x(i)), _mm256_abs_epi32(x), _mm256_cvtpd_ps(c), _mm256_cvtpd_epi32(c));
    keep(_mm256_testz_si256(x, _mm256_set1_epi32(i & 1)), _mm256_testc_ps(a, b), _mm256_testnzc_si256(x, y), _mm256_maskload_ps(floats[i], x));
    keep(_mm256_i32gather_ps(floats[i], _mm256_and_si256(x, _mm256_set1_epi32(15)), 4));
    _mm256_maskstore_pd((double *)*keep.next, x, c);
  }
  report("avx2");
}
#endif

#ifdef __AVX512DQ__
static void avx512() {
  [[parallel]] for (int i = 0; i < N; ++i) { // expect: any
    Keeper keep{out[i]};
    __m512 a = _mm512_loadu_ps(floats[i] + 1), b = _mm512_load_ps(floats[i + 2]);
    __m512d c = _mm512_loadu_pd(doubles[i] + 1);
    __m512i x = _mm512_loadu_si512(ints[i]), y = _mm512_cvttps_epi32(b);
    __mmask16 less = _mm512_cmp_ps_mask(a, b, _CMP_LT_OQ);
    keep(_mm512_fmadd_ps(a, b, a), _mm512_mask_add_ps(a, less, a, b), _mm512_max_ps(a, b), _mm512_cmplt_epu32_mask(x, y));
    keep(_mm512_extractf32x8_ps(a, 1), _mm512_extractf32x4_ps(a, 2), _mm512_insertf64x4(c, _mm512_extractf64x4_pd(c, 0), 1));
    keep(_mm512_shuffle_f32x4(a, b, 0x4E), _mm512_permutex2var_ps(a, x, b), _mm512_permute_pd(c, 0x55), _mm512_roundscale_ps(a, 1));
    keep(_mm512_cvtpd_ps(c), _mm512_sqrt_pd(_mm512_abs_pd(c)), _mm512_srai_epi64(x, 7), _mm512_mask_cvtps_epi32(x, less, a));
  }
  report("avx512");
}
#endif

// Processors do not agree on an estimate.
static void estimate() {
  [[parallel]] for (int i = 0; i < N; ++i) // expect: any
    _mm_store_ps((float *)out[i][0], _mm_rcp_ps(_mm_load_ps(floats[i])));
  report("estimate");
}

int main() {
  unsigned state = 1;
  for (int i = 0; i < N + 4; ++i)
    for (int k = 0; k < 16; ++k) {
      ints[i][k] = state = (state ^ state >> 13) * 1664525 + 1013904223;
      floats[i][k] = ints[i][k] % 3001 / (k % 2 ? 4.0f : 77.0f);
      doubles[i][k / 2] = ints[i][k] % 70001 / (k % 4 == 1 ? 2.0 : 13.0);
    }
  language();
  sse2();
#ifdef __AVX2__
  avx2();
#endif
#ifdef __AVX512DQ__
  avx512();
#endif
  estimate();
}

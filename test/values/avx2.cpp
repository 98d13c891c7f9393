// These intrinsics give the plain build's bits.
// REQUIRES: avx2
// RUN: %check-run --build 'cpu,opencl -O2' %s -mavx2 -mfma
#include "Inputs/lanes.h"

int main() {
  fill();
  [[parallel]] for (int i = 0; i < N; ++i) { // expect: parallel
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

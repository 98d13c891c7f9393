// These intrinsics give the plain build's bits.
// REQUIRES: avx512dq
// RUN: %check-run --build 'cpu,opencl -O2' %s -mavx512dq
#include "Inputs/lanes.h"

int main() {
  fill();
  [[parallel]] for (int i = 0; i < N; ++i) { // expect: parallel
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

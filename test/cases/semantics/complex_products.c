// Complex products recover their infinities as the host's do, and still run in parallel.
#include <complex.h>
#include <float.h>
#include <math.h>
#include <stdio.h>

enum { Kinds = 7, N = Kinds * Kinds * Kinds * Kinds };

static char classify(double x) { return isnan(x) ? 'n' : isinf(x) ? "Ii"[x < 0] : "Ff"[x < 0]; }

#define TRY(T, LARGEST)                                                                            \
  do {                                                                                             \
    static const T parts[Kinds] = {0, 2, -3, INFINITY, -INFINITY, NAN, LARGEST};                   \
    static T complex left[N], right[N], product[N];                                                \
    for (int i = 0; i < N; ++i) {                                                                  \
      left[i] = __builtin_complex(parts[i % Kinds], parts[i / Kinds % Kinds]);                     \
      right[i] = __builtin_complex(parts[i / Kinds / Kinds % Kinds], parts[i * Kinds / N]);        \
    }                                                                                              \
    [[parallel]] for (int i = 0; i < N; ++i) product[i] = left[i] * right[i];                      \
    for (int i = 0; i < N; ++i)                                                                    \
      printf("%c%c%c", classify(creal(product[i])), classify(cimag(product[i])),                   \
             i % Kinds == 0 ? '\n' : ' ');                                                         \
  } while (0)

int main(void) {
  TRY(float, FLT_MAX);  // expect: parallel
  TRY(double, DBL_MAX); // expect: parallel
}

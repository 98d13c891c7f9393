// ptxas converts a float that is stored in fewer bits than its register has, so PTX cuts it first.
// RUN: %cc -fsyntax-only --print-kernel=ptx %s | FileCheck %s
// CHECK: mul.rn.f64 [[PRODUCT:%rd[0-9]+]]
// CHECK: cvt.u32.u64 low, [[PRODUCT]]; st.global.b32 {{.*}}, low;
void low(int N, const double *X, unsigned *Bits) {
  [[parallel]] for (int I = 0; I < N; ++I) {
    double Square = X[I] * X[I];
    __builtin_memcpy(&Bits[3 * I], &Square, sizeof *Bits * 2);
  }
}

// A plain sum of products of doubles has lines for the matrix units, which the runtime enables.
// RUN: %cc -O2 --print-kernel=ptx -fsyntax-only %s | FileCheck %s
// RUN: %cc -O2 --print-kernel=ptx -fsyntax-only -ffp-contract=off %s | FileCheck %s --check-prefix=STRICT

// CHECK: .target sm_70
// CHECK-LABEL: .entry product_{{[0-9]+}}_tiles128(
// CHECK: .maxntid 128
// CHECK: // sm 80-89: mma.sync.aligned.m8n8k4
// CHECK: // sm 90-999: mma.sync.aligned.m16n8k4
// STRICT: .entry product_{{[0-9]+}}_tiles128(
// STRICT-NOT: mma.sync
void product(int n, double *c, const double *a, const double *b) {
  [[parallel]] for (int i = 0; i < n; ++i)
    for (int j = 0; j < n; ++j)
      for (int k = 0; k < n; ++k)
        c[i * n + j] -= a[i * n + k] * b[k * n + j];
}

// ptxas confuses a signed and an unsigned comparison of the same two registers, so PTX has none such.
// RUN: %cc -fsyntax-only --print-kernel=ptx %s | FileCheck %s
// CHECK-LABEL: .entry both_{{[0-9]+}}(
// CHECK: xor.b32 [[FIRST:%r[0-9]+]], %r{{[0-9]+}}, 0x80000000;
// CHECK: setp.{{..}}.s32 {{.*}}[[FIRST]]
void both(int N, int From, int To, int *A, int *B) {
  [[parallel]] for (int I = 0; I < N; ++I) {
    for (unsigned J = From; J < (unsigned)To; ++J)
      A[I * 100 + J] = 1;
    for (int J = From; J < To; ++J)
      B[I * 100 + J + 20] = 2;
  }
}

// OpenMP binds the main thread as it is loaded, and a shell under `srun` passes its variables on.
// Neither takes the other processors from `cpu`.
// REQUIRES: several-processors
// RUN: %cc -O2 %s -o %t -l:libgomp.so.1
// RUN: export PARLOOP_DEVICE=cpu && export PARLOOP_LOG=launches
// RUN: %t > %t.free 2>&1
// RUN: env OMP_PROC_BIND=true %t 2>&1 | diff - %t.free
// RUN: env SLURM_LOCALID=0 SLURM_STEP_NUM_TASKS=64 SLURM_STEP_TASKS_PER_NODE=64 %t 2>&1 | diff - %t.free
// RUN: FileCheck %s < %t.free
// CHECK: launch: cpu {{.*}} threads
int omp_get_num_procs(void);

static float a[1 << 24];

int main(void) {
  [[parallel]] for (int i = 0; i < 1 << 24; ++i)
    a[i] = a[i] * 2 + 1;
  return omp_get_num_procs() < a[1];
}

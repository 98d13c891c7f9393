#include "matmul.omp.h"

BENCHMARK_MAIN(OpenMp<double>)

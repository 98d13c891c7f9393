// sizes: 3000
// small: 75
// most for one core: 1000
// most for a CPU: 2001
#include "matmul.h"

BENCHMARK(Matmul<double>)

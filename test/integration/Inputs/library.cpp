#include "shared.h"

int fromLibrary(int *Data, int N) {
  fill(Data, N, 2);
  return total(Data, N);
}

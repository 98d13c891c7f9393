#include "shared.h"

#include <cstdio>

int main() {
  int Data[100];
  fill(Data, 100, 1);
  int Own = total(Data, 100);
  std::printf("%d %d\n", Own, fromLibrary(Data, 100));
}

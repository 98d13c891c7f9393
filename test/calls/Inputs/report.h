#include <cstdio>

/// Prints a checksum of the numbers.
template <typename Numbers> void report(const char *Title, const Numbers &All) {
  unsigned long Sum = 0;
  for (long Value : All)
    Sum = Sum * 31 + Value;
  std::printf("%s %lu\n", Title, Sum);
}

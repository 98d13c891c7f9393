// Whole numbers, so that no order of summing changes a bit.
#pragma once
#include <cstdio>
#include <vector>

template <class T> std::vector<T> numbers(int Count, unsigned Seed, int Range = 9) {
  std::vector<T> Values(Count);
  for (T &Value : Values)
    Value = static_cast<T>(static_cast<int>((Seed = Seed * 1664525 + 1013904223) >> 16) % Range);
  return Values;
}

template <class T> void show(const std::vector<T> &Values) {
  unsigned Hash = 0;
  for (size_t K = 0; K < Values.size() * sizeof(T); ++K)
    Hash = (Hash ^ reinterpret_cast<const unsigned char *>(Values.data())[K]) * 16777619;
  std::printf("%u\n", Hash);
}

// With every loop of libstdc++ marked, a program compiles and gives what the plain build does.
// RUN: %python %S/Inputs/mark_every_loop.py /usr/include/c++/12 %t.include
// RUN: %cxx -std=c++20 -O1 --explain -isystem %t.include %s -o %t 2> %t.log
// RUN: FileCheck %s --input-file=%t.log --implicit-check-not='does not build'
// RUN: %clangxx -std=c++20 -O0 %s -o %t.plain
// RUN: %t.plain > %t.expected
// RUN: env PARLOOP_DEVICE=opencl PARLOOP_LOG=off %t | diff %t.expected -
// CHECK: loop runs in parallel
#include <algorithm>
#include <bitset>
#include <cmath>
#include <deque>
#include <iostream>
#include <map>
#include <numeric>
#include <random>
#include <regex>
#include <unordered_set>
#include <valarray>

int main() {
  std::mt19937 Random(7);
  std::vector<unsigned> Numbers(200);
  std::generate(Numbers.begin(), Numbers.end(), [&] { return Random() % 1000; });
  std::vector<unsigned> Sums(Numbers.size());
  std::partial_sum(Numbers.begin(), Numbers.end(), Sums.begin());
  std::transform(Sums.begin(), Sums.end(), Sums.begin(), [](unsigned X) { return X % 97; });
  std::stable_sort(Numbers.begin(), Numbers.end());
  std::reverse(Sums.begin(), Sums.end());
  std::rotate(Sums.begin(), Sums.begin() + 17, Sums.end());
  std::deque<unsigned> Queue(Sums.begin(), Sums.end());
  std::unordered_set<unsigned> Distinct(Queue.begin(), Queue.end());
  std::map<unsigned, int> Counts;
  for (unsigned X : Sums)
    ++Counts[X];
  std::valarray<double> Values(2.0, 50);
  Values = Values * Values + 1.0;
  std::bitset<300> Bits(12345);
  Bits = ~(Bits << 70);
  std::cout << std::inner_product(Numbers.begin(), Numbers.end(), Sums.begin(), 0U) << ' '
            << std::ranges::count_if(Sums, [](unsigned X) { return X > 50; }) << ' '
            << Distinct.size() << ' ' << Counts.size() << ' ' << Values.sum() << ' ' << Bits.count()
            << ' ' << std::cyl_bessel_j(2, 1.5) << ' '
            << std::regex_replace("parallel loops", std::regex("l+"), "L") << '\n';
}

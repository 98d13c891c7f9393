// What a device cannot do is an exit if a launch may well never reach it.
// RUN: %check-run --build 'cpu,opencl,auto -O2' %s
#include <cstdio>
#include <ctime>
#include <iostream>
#include <string>
#include <vector>

bool Timing;
std::clock_t Started;
[[gnu::weak]] void report(int At) { std::printf("report %d\n", At); }

static int weight(int Kind) {
  switch (Kind) {
  case 0:
    return 3;
  case 1:
    return 5;
  default:
    std::fprintf(stdout, "unknown kind %d\n", Kind);
    return 0;
  }
}

static void weigh(std::vector<int> &Out, const std::vector<int> &Kinds) {
  [[parallel]] for (size_t I = 0; I < Out.size(); ++I) Out[I] += weight(Kinds[I]); // expect: parallel
}

static void count(std::vector<int> &Out, int Level) {
  [[parallel]] for (size_t I = 0; I < Out.size(); ++I) { // expect: parallel
    if (Timing)
      Started = std::clock();
    ++Out[I];
    if (Level > 1 && I % 1000 == 0)
      std::cout << "at " + std::to_string(I) << ": " << Out[I] << std::endl;
  }
}

static void look(std::vector<int> &Out) {
  [[parallel]] for (size_t I = 0; I < Out.size(); ++I) { // expect: parallel
    for (int Divisor = 2; Divisor < 40; ++Divisor)
      if (Out[I] % Divisor == 1)
        goto Found;
    report(int(I));
  Found:
    Out[I] += 2;
  }
}

int main() {
  std::vector<int> Out(3000), Kinds(3000, 1);
  weigh(Out, Kinds);
  count(Out, 0);
  look(Out);
  Kinds[1700] = 7, Kinds[20] = 9;
  weigh(Out, Kinds);
  count(Out, 2);
  Out[2500] = 1 << 1;
  look(Out);
  long Sum = 0;
  for (int Value : Out)
    Sum = Sum * 3 % 1000003 + Value;
  std::printf("%ld\n", Sum);
}

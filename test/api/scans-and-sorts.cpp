// Scans, copy_if, find_if and sort agree with the standard library, for each width and around the
// sizes of tiles and chunks.
// RUN: %clangxx -std=c++17 -Wall -Wextra -Werror -I%build/include %s -o %t.plain && %t.plain | FileCheck %s
// RUN: g++ -std=c++17 -Wall -Wextra -Werror -I%build/include -fsyntax-only %s
// RUN: %cxx -O1 -Wall -Wextra -Werror --require-parallel --targets=opencl,cpu%if cuda %{,ptx%} %s -o %t
// RUN: env PARLOOP_DEVICE=cpu PARLOOP_THREADS=3 %t 400001 | FileCheck %s
// RUN: env PARLOOP_DEVICE=opencl %t | FileCheck %s
// RUN: env PARLOOP_DEVICE=sequential %t | FileCheck %s
// RUN: %t | FileCheck %s
// RUN: %if cuda %{ env PARLOOP_DEVICE=cuda %t 3000001 | FileCheck %s %}
// CHECK-NOT: wrong
// CHECK: parloop::copy_if: 3 elements pass, but there is room for 2
// CHECK-NEXT: parloop::inclusive_scan: the sizes differ (3 and 2)
// CHECK-NEXT: -inf -1 -0 0 1e-45 inf 1 1
#include <parloop/algorithms.hpp>

#include <cstdio>
#include <functional>
#include <limits>
#include <numeric>
#include <vector>

static std::uint64_t State = 1;
static std::uint64_t draw() {
  State = State * 6364136223846793005 + 1442695040888963407;
  return State ^ State >> 32;
}

template <class T> static void expect(const char *What, const T &Got, const T &Right) {
  if (Got != Right)
    std::printf("wrong: %s of %zu with %zu bytes each\n", What, Right.size(), sizeof Right[0]);
}

/// Whole numbers, so that sums of floats are exact.
template <class T> static std::vector<T> small(std::size_t N) {
  std::vector<T> X(N);
  for (T &Value : X)
    Value = static_cast<T>(static_cast<int>(draw() % 15) - (std::is_signed_v<T> ? 7 : 0));
  return X;
}

template <class In, class Out = In> static void checkSums(std::size_t N) {
  std::vector<In> X = small<In>(N);
  std::vector<Out> Got(N), Right(N);
  parloop::inclusive_scan(X, Got);
  std::inclusive_scan(X.begin(), X.end(), Right.begin(), std::plus<Out>(), Out());
  expect("inclusive_scan", Got, Right);
  Got.assign(X.begin(), X.end());
  parloop::exclusive_scan(Got, Got, 5);
  std::exclusive_scan(X.begin(), X.end(), Right.begin(), Out(5), std::plus<Out>());
  expect("exclusive_scan in place", Got, Right);
}

/// x -> Scale * x + Shift, which do not commute.
struct Map {
  unsigned Scale, Shift, Unused;
  bool operator==(const Map &Other) const { return Scale == Other.Scale && Shift == Other.Shift; }
};

static void checkOperations(std::size_t N) {
  std::vector<Map> X(N), Got(N), Right(N);
  for (Map &Own : X)
    Own = {static_cast<unsigned>(draw() | 1), static_cast<unsigned>(draw()), 0};
  auto Then = [](Map A, Map B) { return Map{A.Scale * B.Scale, A.Shift * B.Scale + B.Shift, 0}; };
  parloop::inclusive_scan(X, Got, Then);
  std::inclusive_scan(X.begin(), X.end(), Right.begin(), Then);
  expect("inclusive_scan of maps", Got, Right);
  Got = X;
  parloop::exclusive_scan(Got, Got, Map{3, 4, 0}, Then);
  std::exclusive_scan(X.begin(), X.end(), Right.begin(), Map{3, 4, 0}, Then);
  expect("exclusive_scan of maps", Got, Right);

  auto IsOdd = [](const Map &Own) { return Own.Shift % 2; };
  Got.resize(parloop::copy_if(X, Got, IsOdd));
  Right.erase(std::copy_if(X.begin(), X.end(), Right.begin(), IsOdd), Right.end());
  expect("copy_if of maps", Got, Right);
}

template <class In, class Out = In> static void checkFilter(std::size_t N) {
  std::vector<In> X = small<In>(N);
  for (int Least : {-9, 3, 99}) {
    auto Passes = [Least](In Value) { return Value >= Least; };
    std::vector<Out> Got(N, 1), Right(N, 1);
    auto Count = std::copy_if(X.begin(), X.end(), Right.begin(), Passes) - Right.begin();
    Right.push_back(Count);
    Right.push_back(std::find_if(X.begin(), X.end(), Passes) - X.begin());
    Got.push_back(parloop::copy_if(X, Got, Passes));
    Got.push_back(parloop::find_if(X, Passes));
    expect("copy_if and find_if", Got, Right);
    std::vector<In> Kept = X;
    Kept.resize(parloop::copy_if(Kept, Kept, Passes));
    expect("copy_if in place", Kept, std::vector<In>(Right.begin(), Right.begin() + Count));
  }
}

template <class T> static void checkSort(std::size_t N) {
  std::vector<T> Any(N);
  for (T &Value : Any)
    Value = static_cast<T>(static_cast<std::int64_t>(draw()) >> draw() % 3 * 24);
  for (std::vector<T> Got : {Any, small<T>(N)}) {
    std::vector<T> Right = Got;
    parloop::sort(Got);
    std::sort(Right.begin(), Right.end());
    expect("sort", Got, Right);
  }
}

/// Sums of neighbours overflow, but no running sum does.
static void checkHugeTerms(std::size_t N) {
  constexpr float Huge = 0x1.8p127F;
  std::vector<float> X(N), Got(N), Right(N);
  for (std::size_t I = 0; I < N; ++I)
    X[I] = I % 4 == 0 || I % 4 == 3 ? -Huge : Huge;
  parloop::inclusive_scan(X, Got);
  std::partial_sum(X.begin(), X.end(), Right.begin());
  expect("inclusive_scan of huge terms", Got, Right);
}

static void expectError(void (*Call)(std::vector<int> &, std::vector<int> &)) {
  std::vector<int> Three(3), Two(2);
  try {
    Call(Three, Two);
  } catch (const std::invalid_argument &Error) {
    std::puts(Error.what());
  }
}

int main(int Count, char **Words) {
  for (std::size_t N : {0, 1, 9, 3584, 6145, 7936, 8193, Count > 1 ? std::atoi(Words[1]) : 40001}) {
    checkSums<int>(N), checkSums<float>(N), checkSums<double>(N), checkSums<unsigned char>(N);
    checkSums<short>(N), checkSums<int, long>(N), checkSums<signed char, int>(N);
    checkSums<unsigned short, unsigned long>(N), checkSums<int, double>(N);
    checkHugeTerms(N);
    checkOperations(N);
    checkFilter<int>(N), checkFilter<unsigned char>(N), checkFilter<short, double>(N);
    checkFilter<double>(N);
    checkSort<unsigned>(N), checkSort<int>(N), checkSort<float>(N), checkSort<double>(N);
    checkSort<long>(N), checkSort<signed char>(N), checkSort<unsigned short>(N);
  }
  expectError([](auto &X, auto &Out) { parloop::copy_if(X, Out, [](int) { return true; }); });
  expectError([](auto &X, auto &Out) { parloop::inclusive_scan(X, Out); });

  using Limits = std::numeric_limits<float>;
  float Odd[] = {0, -Limits::quiet_NaN(), Limits::infinity(), Limits::quiet_NaN(), -0.0F, -1,
                 Limits::denorm_min(), -Limits::infinity()};
  parloop::sort(Odd);
  std::printf("%g %g %g %g %.0e %g %d %d\n", Odd[0], Odd[1], Odd[2], Odd[3], Odd[4], Odd[5],
              std::isnan(Odd[6]), std::isnan(Odd[7]));
}

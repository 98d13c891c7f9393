// Memory that an iteration allocates and frees again.
// RUN: %check-run --build 'cpu,opencl,auto -O2' --build 'cpu -O0 -stdlib=libc++' %s
#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <numeric>
#include <queue>
#include <utility>
#include <valarray>
#include <vector>

constexpr int N = 300;
static long Out[N];

static void show(const char *Title) {
  unsigned long Sum = 0;
  for (long Value : Out)
    Sum = Sum * 31 + Value;
  std::printf("%s %lu\n", Title, Sum);
}

static std::vector<int> next(const std::vector<int> &Old) {
  std::vector<int> New(Old.size() + 1, 1);
  for (size_t K = 1; K < Old.size(); ++K)
    New[K] = (Old[K - 1] + Old[K]) % 1009;
  return New;
}

static void collect(int Number, std::vector<int> &Divisors) {
  Divisors.clear();
  for (int Divisor = 1; Divisor <= Number; ++Divisor)
    if (Number % Divisor == 0)
      Divisors.push_back(Divisor);
}

struct Node {
  int Value;
  Node *Next;
};

struct Shape {
  virtual ~Shape() = default;
  virtual long area() const = 0;
};
struct Square : Shape {
  explicit Square(int Side) : Side(Side) {}
  long area() const override { return Side * Side; }
  int Side;
};
struct Stripes : Shape {
  explicit Stripes(int Count) : Widths(Count, 3) {}
  long area() const override { return std::accumulate(Widths.begin(), Widths.end(), 0L); }
  std::vector<int> Widths;
};

/// It keeps few elements in itself.
class Small {
public:
  explicit Small(int Count) : Data(Count <= 8 ? Own : new int[Count]) {}
  Small(const Small &) = delete;
  ~Small() {
    if (Data != Own)
      delete[] Data;
  }
  int Own[8], *Data;
};

static long sorted(const int *From, int Count) {
  if (Count < 2)
    return Count ? From[0] : 0;
  std::vector<int> Half(From, From + Count / 2);
  long Left = sorted(Half.data(), Count / 2), Right = sorted(From + Count / 2, Count - Count / 2);
  return (Left * 3 + Right + Half.back()) % 100003;
}

int main(int Arguments, char **) {
  [[parallel]] for (int I = 0; I < N; ++I) { // expect: parallel
    std::vector<long> Grown;
    for (int K = 0; K < I * 9; ++K)
      Grown.push_back(K ^ I);
    Grown.insert(Grown.begin(), 5);
    Grown.resize(Grown.size() + 3, 2);
    Out[I] = Grown[Grown.size() / 2] + Grown.back();
  }
  show("grown");

  [[parallel]] for (int I = 0; I < N; ++I) { // expect: parallel
    std::vector<int> Row = {1};
    for (int Step = 0; Step < I; ++Step)
      Row = next(Row);
    Out[I] = Row[Row.size() / 2];
  }
  show("replaced");

  [[parallel]] for (int I = 0; I < N; ++I) { // expect: parallel
    std::vector<std::vector<int>> Table(I % 9 + 1, std::vector<int>(Arguments + 4, I));
    for (size_t R = 1; R < Table.size(); ++R)
      for (size_t C = 1; C < Table[R].size(); ++C)
        Table[R][C] = (Table[R - 1][C] + Table[R][C - 1]) % 997;
    Out[I] = Table.back().back();
  }
  show("nested");

  [[parallel]] for (int I = 0; I < N; ++I) { // expect: parallel
    std::priority_queue<int> Largest;
    for (int K = 0; K < 40; ++K) {
      Largest.push((K * 7919 + I) % 503);
      if (Largest.size() > 10)
        Largest.pop();
    }
    Out[I] = Largest.top();
  }
  show("heap");

  std::vector<int> Divisors;
  Divisors.reserve(4);
  [[parallel]] for (int I = 0; I < N; ++I) { // expect: parallel
    collect(I + 1, Divisors);
    Out[I] = Divisors[Divisors.size() / 2];
  }
  show("reused");

  [[parallel]] for (int I = 0; I < N; ++I) { // expect: parallel
    Node *Head = nullptr;
    for (int K = 0; K < I; ++K)
      Head = new Node{K * I % 17, Head};
    for (Out[I] = 0; Head; delete std::exchange(Head, Head->Next))
      Out[I] = (Out[I] * 3 + Head->Value) % 1000003;
  }
  show("list");

  [[parallel]] for (int I = 0; I < N; ++I) { // expect: parallel
    auto *Zeros = static_cast<short *>(std::calloc(I + 1, sizeof(short)));
    Zeros[I / 2] = 7;
    for (int Size = I + 2; Size < 3 * I; Size += 50) {
      Zeros = static_cast<short *>(std::realloc(Zeros, Size * sizeof(short)));
      Zeros[Size - 1] = short(Size);
    }
    void *Aligned = std::aligned_alloc(64, 64);
    Out[I] = Zeros[I / 2] + Zeros[I] + reinterpret_cast<std::uintptr_t>(Aligned) % 64;
    std::free(Aligned);
    std::free(Zeros);
  }
  show("c");

  [[parallel]] for (int I = 0; I < N; ++I) { // expect: parallel
    std::unique_ptr<Shape> Own;
    if (I % 2)
      Own = std::make_unique<Square>(I);
    else
      Own = std::make_unique<Stripes>(I);
    auto Several = std::make_unique<std::vector<int>[]>(I % 3 + 1);
    Several[I % 3].assign(4, I);
    Out[I] = Own->area() + Several[I % 3][3];
  }
  show("owners");

  [[parallel]] for (int I = 0; I < N; ++I) { // expect: parallel
    Small Few(I % 20 + 1);
    std::iota(Few.Data, Few.Data + I % 20 + 1, I);
    std::valarray<int> Values(Few.Data, I % 20 + 1);
    Out[I] = (Values * Values + 1).sum() + sorted(Few.Data, I % 20 + 1);
  }
  show("small");

  // A pointer may lead to the iteration's own array or to the program's.
  std::vector<int> Usual(16, 4);
  [[parallel]] for (int I = 0; I < N; ++I) { // expect: parallel
    int Own[16];
    const int *Weights = Usual.data();
    for (int K = 0; K < I % 17; ++K) {
      Own[K] = K + I;
      Weights = K == 15 ? Own : Weights;
    }
    Out[I] = Weights[I % 16];
  }
  show("mixed");
}

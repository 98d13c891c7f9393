// Virtual calls through thunks and virtual bases, on objects from outside and on local ones.
// RUN: %check-run --build 'cpu,opencl -O2' --build 'cpu -O0' %s
#include "Inputs/report.h"

#include <cstdio>
#include <memory>
#include <vector>

constexpr int N = 600;
static int Out[N];

struct Named {
  int Tag = 5;
  virtual ~Named() = default;
  virtual int tag() const { return Tag; }
};
struct Source {
  int Bias = 1;
  virtual ~Source() = default;
  virtual int get(int I) const = 0;
  virtual const Source *self() const { return this; }
  int twice(int I) const { return get(I) + get(I + 1); }
};
struct Second : Named, Source {
  int Step = 3;
  int get(int I) const override { return I * Step + Tag + Bias; }
  const Second *self() const override { return this; }
};
struct Left : virtual Source {
  int Own = 7;
  int get(int I) const override { return I + Own * Bias; }
};
struct Right : virtual Source {
  long Pad[3] = {2, 4, 6};
  const Right *self() const override { return this; }
};
struct Diamond : Left, Right {
  int Last = 11;
};
namespace {
template <int K> struct Scaled : Source {
  int get(int I) const override { return I * K; }
};
} // namespace

struct Noisy : Source {
  int get(int I) const override { return I == 77 ? std::printf("noisy\n") : std::printf("%s", ""); }
};
struct Counting : Source {
  static inline int Calls;
  int get(int) const override { return Calls = Calls * 3 % 1001 + 1; }
};
// Nothing defines its members or its table.
struct Absent : Source {
  virtual void key();
  int get(int) const override { return 9; }
};

extern int Nowhere;
struct Unlinked : Source {
  int get(int) const override { return Nowhere; }
};

using Sources = std::vector<std::unique_ptr<Source>>;

static void gather(const Sources &All) {
  [[parallel]] for (int I = 0; I < N; ++I) { // expect: parallel
    const Source &Own = *All[I % All.size()];
    Out[I] = Own.twice(I) + Own.self()->Bias;
  }
  report("gather", Out);
}

struct Base {
  int Seen;
  Base() : Seen(kind()) {}
  virtual int kind() const { return 1; }
};
struct Derived : Base {
  int Later = kind();
  int kind() const override { return 2; }
};

int main() {
  struct Local : Source {
    int get(int I) const override { return -I; }
  };
  Sources All;
  All.push_back(std::make_unique<Second>());
  All.push_back(std::make_unique<Left>());
  All.push_back(std::make_unique<Diamond>());
  All.push_back(std::make_unique<Scaled<2>>());
  All.push_back(std::make_unique<Scaled<5>>());
  All.push_back(std::make_unique<Local>());
  for (int Bias = 2; const auto &Own : All)
    Own->Bias = Bias++;
  gather(All);
  [[parallel]] for (int I = 0; I < N; ++I) { // expect: parallel
    const Source *Own = I % 7 ? All[I % All.size()].get() : nullptr;
    const auto *Across = dynamic_cast<const Named *>(Own);
    const auto *Down = dynamic_cast<const Right *>(Own);
    Out[I] = Across ? Across->tag() : Down ? int(Down->Pad[I % 3]) : -1;
    Out[I] += dynamic_cast<const Left &>(*All[1 + I % 2]).Own;
  }
  report("casts", Out);
  All.push_back(std::make_unique<Noisy>());
  gather(All);
  All.back() = std::make_unique<Counting>();
  gather(All);

  Diamond Whole;
  std::vector<const Left *> Parts = {&Whole, nullptr, &Whole};
  [[parallel]] for (int I = 0; I < N; ++I) { // expect: parallel
    const Source *Up = Parts[I % 3];
    Out[I] = Up ? Up->get(I) : -1;
  }
  report("bases", Out);

  [[parallel]] for (int I = 0; I < N; ++I) { // expect: parallel
    Derived Own;
    Base Plain;
    const Base &Chosen = I % 3 ? Own : Plain;
    Out[I] = Chosen.kind() * 100 + Own.Seen * 10 + Own.Later + I;
  }
  report("local", Out);
}

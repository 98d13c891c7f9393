// Destructors run when and in the order that the language says. Each iteration keeps a log of them.
// RUN: %check-run --build 'cpu,opencl -O2' %s
#include <cstdio>
#include <new>
#include <optional>
#include <vector>

struct Log {
  unsigned long Hash = 0;
  void add(int Event) { Hash = Hash * 131 + Event; }
};

struct Noisy {
  Noisy(Log &To, int Id) : To(&To), Id(Id) { To.add(Id); }
  Noisy(const Noisy &Other) : To(Other.To), Id(Other.Id + 1000) { To->add(Id); }
  ~Noisy() { To->add(-Id); }
  explicit operator bool() const { return Id % 3 != 0; }
  Log *To;
  int Id;
};

struct Whole : Noisy {
  explicit Whole(Log &To) : Noisy(To, 20), First(To, 21), Rest{{To, 22}, {To, 23}} {}
  ~Whole() {
    if (To->Hash % 2)
      return;
    To->add(24);
  }
  Noisy First, Rest[2];
};

static int byValue(Noisy Own) { return Own.Id; }
static Noisy made(Log &To) { return {To, 30}; }

static Noisy named(Log &To, int I) {
  for (int Try = 0;; ++Try) {
    Noisy Kept(To, 40 + Try);
    if ((I + Try) % 3 == 0)
      return Kept;
  }
}

static int jumps(Log &To, int I) {
  Noisy Outer(To, 1);
  for (Noisy Counter(To, 2); Counter.Id < 7; ++Counter.Id) {
    Noisy Inner(To, 8);
    if ((I + Counter.Id) % 5 == 0)
      continue;
    Noisy Later(To, 9);
    switch ((I * Counter.Id) % 7) {
    case 0: {
      Noisy InCase(To, 10);
      break;
    }
    case 1:
      return Noisy(To, 11).Id;
    case 2:
      goto Done;
    }
    if (I % 11 == Counter.Id)
      break;
  }
  if (Noisy Tested{To, I})
    To.add(12);
  while (Noisy Tested{To, I++})
    To.add(13);
Done:
  return 0;
}

static void count(int *Value) { *Value += 100; }

int main() {
  constexpr int N = 500;
  std::vector<unsigned long> Out(N);
  [[parallel]] for (int I = 0; I < N; ++I) { // expect: parallel
    Log To;
    To.add(jumps(To, I));
    {
      Whole All(To);
      To.add(byValue(All.First) + byValue(made(To)));
      To.add(I % 2 ? Noisy(To, 50).Id : I % 3 && Noisy(To, 51));
      const Noisy &Extended = made(To);
      Noisy Result = named(To, I);
      std::optional<Noisy> Maybe;
      if (I % 4 == 0)
        Maybe.emplace(To, 60);
      alignas(Noisy) char Room[sizeof(Noisy)];
      (new (Room) Noisy(To, Extended.Id + 40))->~Noisy();
      [[gnu::cleanup(count)]] int Cleaned = I;
      if (I % 7 == 0) {
        Out[I] = To.Hash;
        continue;
      }
    }
    Out[I] = To.Hash;
  }
  unsigned long Sum = 0;
  for (unsigned long Hash : Out)
    Sum = Sum * 31 + Hash;
  std::printf("%lu\n", Sum);
}

// Dependences that hide in the library's types, or in what a reduction's value decides.
// RUN: %check-run --build 'cpu -O2' %s
// RUN: %check-run --build 'cpu -O2' %s -stdlib=libc++
#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <iterator>
#include <memory>
#include <ranges>
#include <set>
#include <string>
#include <unordered_set>
#include <valarray>
#include <vector>

constexpr int N = 4000;

static int digits(int i) {
  char text[16];
  return std::snprintf(text, sizeof text, "%d", i);
}

static void show(const auto &values) {
  unsigned long sum = 0;
  for (int x : values)
    sum = sum * 31 + x;
  std::printf("%lu\n", sum);
}

static std::vector<int> out(N);

void iterators() {
  std::vector<bool> bits(N);
  [[parallel]] for (int i = 0; i < N; ++i) bits.begin()[i] = digits(i) & 1; // expect: sequential
  show(bits);
  int *p = out.data();
  std::reverse_iterator<int *> back(p + N);
  [[parallel]] for (int i = 0; i < N; ++i) back[i] = p[i] + digits(i); // expect: sequential
  [[parallel]] for (int i = 1; i < N; ++i) // expect: sequential
    p[i] = digits(i) + *std::reverse_iterator<int *>(p + i);
  show(out);
  const auto own = std::make_unique<int[]>(N + 1);
  p = own.get();
  [[parallel]] for (int i = 0; i < N; ++i) p[i + 1] = digits(i) + own[i]; // expect: sequential
  std::printf("%d\n", own[N]);
}

struct Order {
  bool descends = false;
  bool operator()(int a, int b) const { return descends ? b < a : a < b; }
};

void containers() {
  std::valarray<int> empty, eight(8);
  [[parallel]] for (int i = 0; i < N; ++i) { // expect: sequential
    eight = digits(i);
    out[i] = eight.size();
  }
  show(out);
  std::set<int, Order> up, down(Order{true});
  [[parallel]] for (int i = 0; i < N; ++i) { // expect: sequential
    down.clear();
    down.insert(i);
    down.insert(i + 1);
    out[i] = *down.begin();
  }
  show(out);
  std::unordered_set<int> hashed;
  hashed.reserve(500);
  [[parallel]] for (int i = 0; i < N; ++i) { // expect: sequential
    hashed.clear();
    for (int k = 0; k < 9; ++k)
      hashed.insert(i + 7 * k * k);
    out[i] = *hashed.begin();
  }
  show(out);
  std::vector<int> list;
  list.reserve(100);
  [[parallel]] for (int i = 0; i < N; ++i) { // expect: sequential
    list.clear();
    list.push_back(digits(i));
    out[i] = list.capacity();
  }
  show(out);
}

static bool visit(int i) { return out[i] += digits(i), i != 100; }

void decisions(const int *missing) {
  bool ok = true;
  [[parallel]] for (int i = 0; i < N; ++i) ok = ok && visit(i); // expect: sequential
  [[parallel]] for (int i = 0; i < N; ++i) // expect: sequential
    ok = digits(i) && ok && missing[i];
  int low = 1 << 30, was = 0;
  [[parallel]] for (int i = 0; i < N; ++i) { // expect: sequential
    int x = digits(i) + i * 7919 % 10007;
    if (x < low)
      low = x, was = visit(i);
  }
  std::printf("%d %d %d\n", ok, low, was);
  show(out);
}

static int total;
struct Noisy {
  int x = 0;
  ~Noisy() { total = total * 3 % 1000003 + x; }
};
static auto adder(int &to) {
  return [&to](int x) { to = to * 3 % 1000003 + x; };
}

void objects() {
  [[parallel]] for (int i = 0; i < N; ++i) { // expect: sequential
    int x = digits(i);
    std::unique_ptr<Noisy> p(new Noisy);
    p->x = x;
  }
  [[parallel]] for (int i = 0; i < N; ++i) { // expect: sequential
    int own = digits(i);
    auto first = adder(total), second = adder(own);
    first(own);
    second(1);
  }
  std::printf("%d\n", total);
  auto one = std::make_shared<int>(1);
  [[parallel]] for (int i = 0; i < N; ++i) { // expect: sequential
    int x = digits(i);
    auto copy = one;
    out[i] = x + copy.use_count();
  }
  show(out);
  errno = 0;
  [[parallel]] for (int i = 0; i < N; ++i) { // expect: sequential
    std::strtod(i == 9 ? "1e9999" : "1", nullptr);
    out[i] = errno;
  }
  show(out);
}

static void mix(int &to, int x) { to = to * 3 % 1000003 + x; }
struct Guard {
  int *to, x;
  ~Guard() { mix(*to, x); }
};
struct Item {
  int hits;
  bool operator==(int x) { return mix(hits, x), false; }
};
struct Lazy {
  int x;
  int first() const {
    static const int kept = x;
    return kept;
  }
};

void adaptors() {
  std::vector<int> numbers(N, 1);
  auto first = numbers | std::views::transform([](int x) -> int & { return out[x]; });
  [[parallel]] for (int &x : first) mix(x, digits(x)); // expect: sequential
  show(out);
}

void lateChanges() {
  [[parallel]] for (int i = 0; i < N; ++i) { // expect: sequential
    int own = digits(i);
    Guard guard{&own, i};
    guard.to = &total;
  }
  std::vector<Item> items(3);
  [[parallel]] for (int i = 0; i < N; ++i) // expect: sequential
    out[i] = digits(i) + (std::find(items.begin(), items.end(), i) == items.end());
  [[parallel]] for (int i = 0; i < N; ++i) { // expect: sequential
    int own[2] = {digits(i), 1};
    (void)std::equal(own, own + 2, out.begin(), [](int &x, int &y) { return mix(y, x), true; });
  }
  [[parallel]] for (int i = 0; i < N; ++i) { // expect: sequential
    int x = digits(i), k = i;
    try {
      k = 0;
      (void)items.at(i);
      k = i;
    } catch (...) {
    }
    mix(out[k], x);
  }
  [[parallel]] for (int i = 0; i < N; ++i) // expect: sequential
    out[i] += Lazy{digits(i)}.first();
  char text[16] = {};
  [[parallel]] for (int i = 0; i < N; ++i) { // expect: sequential
    std::snprintf(text, sizeof text, "%d", i == 5 ? 1234567 : 1);
    out[i] += text[3];
  }
  std::printf("%d %d\n", total, items[0].hits);
  show(out);
}

void conversions(void *data) {
  int low = 100, flag = 5;
  [[parallel]] for (int i = 0; i < N; ++i) { // expect: sequential
    long x = digits(i) - (i % 700 == 5 ? (1L << 32) - i : 0);
    if (x < low)
      low = x;
  }
  [[parallel]] for (int i = 0; i < N; ++i) // expect: any
    if (digits(i) > 10)
      flag = flag || i;
  std::printf("%d %d\n", low, flag);
  [[parallel]] for (int i = 0; i < N; ++i) { // expect: sequential
    int x = digits(i);
    struct {
      int bits : 4;
    } own;
    own.bits = i;
    mix(out[own.bits + 8], x);
  }
  [[parallel]] for (unsigned i = 0; i < N; ++i) { // expect: sequential
    int x = digits(i);
    mix(out[i * 0x80000000U * 2], x);
  }
  [[parallel]] for (int i = 0; i < N; ++i) // expect: sequential
    static_cast<int *>(data)[i] = digits(i) + static_cast<unsigned char *>(data)[i];
  show(out);
}

// Nothing after the end is valid.
void afterTheEnd() {
  std::vector<const char *> texts(N);
  for (int i = 0; i <= N / 2; ++i)
    texts[i] = i < N / 2 ? "1.5" : "";
  try {
    [[parallel]] for (int i = 0; i < N; ++i) { // expect: sequential
      out[i] = int(std::strtod(texts[i], nullptr));
      if (out[i] == 0)
        throw i;
    }
  } catch (int) {
    show(out);
  }
  try {
    [[parallel]] for (int i = 0; i < N; ++i) { // expect: sequential
      int x = digits(i);
      if (i == 99)
        throw i;
      out[i] = x / (100 - i);
    }
  } catch (int) {
    show(out);
  }
}

int main() {
  iterators();
  containers();
  decisions(nullptr);
  objects();
  adaptors();
  lateChanges();
  conversions(out.data());
  afterTheEnd();
}

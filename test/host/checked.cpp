// Without the promise, a body that only the host can run needs a proof or a check at launch.
// RUN: %check-run --build 'cpu,auto -O2' --build 'cpu -O0' %s
// RUN: %check-run --build 'cpu -O2' %s -stdlib=libc++
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <memory>
#include <set>
#include <sstream>
#include <string>
#include <unordered_map>
#include <vector>

constexpr int N = 3000;

static void show(const char *title, const auto &values) {
  long double sum = 0;
  for (auto x : values)
    sum = sum * 0.999L + x;
  std::printf("%s %.6Lf\n", title, sum);
}

[[gnu::noinline]] void smooth(long double *out, const long double *in, int n) {
  [[parallel]] for (int i = 1; i < n - 1; ++i) // expect: threads
    out[i] = (in[i - 1] + in[i + 1]) / 2;
}

[[gnu::noinline]] void shift(std::vector<long double> &out, const std::vector<long double> &in,
                             const long double &scale) {
  [[parallel]] for (size_t i = 1; i < out.size(); ++i) // expect: threads
    out[i] = in[i - 1] * scale;
}

struct Matrix {
  int rows, columns;
  std::vector<long double> data = std::vector<long double>(rows * columns);
  long double &operator()(int i, int j) { return data[i * columns + j]; }

  void square(Matrix &from) {
    [[parallel]] for (int i = 0; i < rows; ++i) // expect: threads
      for (int j = 0; j < columns; ++j) {
        long double sum = 0;
        for (int k = 0; k < columns; ++k)
          sum += from(i, k) * from(k, j);
        (*this)(i, j) = sum;
      }
  }
};

[[gnu::noinline]] void lookUp(const std::map<std::string, double> &table, double *out, int n) {
  [[parallel]] for (int i = 0; i < n; ++i) { // expect: threads
    auto it = table.find(std::to_string(i));
    out[i] = it == table.end() ? 0 : it->second;
  }
}

struct Person {
  std::string name;
  std::vector<int> scores;
};

static int countVowels(const std::string &word) {
  return int(std::count_if(word.begin(), word.end(), [](char c) { return c == '1' || c == '3'; }));
}

int main() {
  std::vector<long double> a(N), b(N);
  long double total = 0;
  [[parallel]] for (int i = 0; i < N; ++i) { // expect: threads
    a[i] = std::sqrt(i + 0.5L);
    total += expl(-a[i]);
  }
  smooth(b.data(), a.data(), N);
  smooth(b.data(), b.data() + 1, N - 1);
  shift(a, b, 2);
  shift(a, a, 0.5L);
  shift(b, a, b[5]);
  show("a", a), show("b", b);
  Matrix m{40, 40}, square{40, 40};
  std::copy_n(b.begin(), 1600, m.data.begin());
  square.square(m);
  show("square", square.data);

  std::vector<std::string> words(N);
  [[parallel]] for (int i = 0; i < N; ++i) // expect: threads
    words[i] = "w" + std::to_string(i * 37 % 1000);
  std::map<std::string, int> ordered;
  std::unordered_map<int, int> hashed;
  for (int i = 0; i < N; i += 2)
    ordered[words[i]] = hashed[i] = i;
  std::vector<int> found(N);
  size_t longest = 0;
  [[parallel]] for (int i = 0; i < N; ++i) { // expect: threads
    auto it = hashed.find(i);
    found[i] = it == hashed.end() ? -1 : it->second + ordered.at(words[i]);
    if (words[i].find("12") != std::string::npos && words[i].compare(words[0]) > 0)
      found[i] += countVowels(words[i]);
    longest = std::max(longest, words[i].size());
  }
  show("found", found);

  std::vector<std::vector<int>> rows(N);
  [[parallel]] for (int i = 0; i < N; ++i) { // expect: threads
    rows[i].resize(i % 9);
    for (size_t j = 0; j < rows[i].size(); ++j)
      rows[i][j] = found[(i + j) % N];
    std::sort(rows[i].begin(), rows[i].end(), [](int x, int y) { return x > y; });
  }
  std::vector<Person> people(N);
  [[parallel]] for (Person &person : people) { // expect: threads
    std::ostringstream text;
    text << "p" << found[3];
    person.name = text.str();
    std::set<int> distinct(rows[8].begin(), rows[8].end());
    person.scores.assign(distinct.begin(), distinct.end());
  }
  std::vector<std::unique_ptr<Person>> owned(N);
  [[parallel]] for (int i = 0; i < N; ++i) { // expect: threads
    owned[i] = std::make_unique<Person>();
    owned[i]->scores.push_back(i);
  }
  std::vector<std::map<char, int>> letters(N);
  [[parallel]] for (int i = 0; i < N; ++i) // expect: threads
    for (char c : words[i])
      ++letters[i][c];
  std::vector<double> values(N);
  lookUp({{"7", 0.5}}, values.data(), N);
  std::printf("%d %d %.1f\n", owned[9]->scores[0], letters[3]['1'], values[7]);
  int **blocks = new int *[N];
  [[parallel]] for (int i = 0; i < N; ++i) { // expect: threads
    blocks[i] = static_cast<int *>(std::malloc(4 * sizeof(int)));
    for (int j = 0; j < 4; ++j)
      blocks[i][j] = i + j;
  }
  std::printf("%.6Lf %zu %d %s %zu %d\n", total, longest, rows[17][2], people[9].name.c_str(),
              people[9].scores.size(), blocks[100][3]);
}

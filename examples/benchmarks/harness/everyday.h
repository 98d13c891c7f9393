// What the sources that everyday/spelling.py writes may use.
#ifndef BENCHMARKS_EVERYDAY_H
#define BENCHMARKS_EVERYDAY_H

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace bench {

using Vectors = std::vector<std::vector<float>>;

struct Array {
  void *data = nullptr;
  /// Only for the spellings that need them. `rows` points into `data`.
  std::vector<void *> rows;
  Vectors vectors;
};

template <class T, class Index, int Rank> struct View {
  T *data;
  Index extents[Rank];

  template <class... Subscripts> T &operator()(Subscripts... subscripts) const {
    return data[offset<1>(Index(subscripts)...)];
  }

private:
  template <int Next> Index offset(Index at) const { return at; }
  template <int Next, class... Rest> Index offset(Index at, Index next, Rest... rest) const {
    return offset<Next + 1>(at * extents[Next] + next, rest...);
  }
};

inline bool inside(int at, int size) { return at >= 0 && at < size; }
inline int clamp(int at, int size) { return std::min(std::max(at, 0), size - 1); }

using Spelling = void(const long *sizes, Array *arrays);
extern Spelling *const spellings[];

} // namespace bench

#endif

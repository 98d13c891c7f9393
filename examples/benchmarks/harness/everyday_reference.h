// Works out some of an everyday loop's results on one core, with no memory for its arrays.
//
// Its argument is about how many points of the outer independent loops to visit. A request on stdin
// is `LOOP SIZES ARRAYS`. The answer has, for each array, some elements that were written.
#ifndef BENCHMARKS_EVERYDAY_REFERENCE_H
#define BENCHMARKS_EVERYDAY_REFERENCE_H

#include "everyday.h"
#include "everyday_data.h"

#include <map>
#include <set>
#include <tuple>
#include <utility>

namespace bench {

struct Elements {
  int array = 0;
  std::tuple<std::map<long, float>, std::map<long, double>, std::map<long, int>,
             std::map<long, std::uint8_t>>
      written;
};

template <class T> struct Sparse {
  Elements &elements;
  std::vector<long> extents;

  template <class... Subscripts> decltype(auto) operator()(Subscripts... subscripts) const {
    long at = 0;
    auto extent = extents.begin();
    for (long subscript : {long(subscripts)...}) {
      if (subscript < 0 || subscript >= *extent)
        fail("a subscript is out of bounds");
      at = at * *extent++ + subscript;
    }
    if constexpr (std::is_const_v<T>) {
      return initial<std::remove_const_t<T>>(elements.array, at);
    } else {
      auto &values = std::get<std::map<long, T>>(elements.written);
      return (values.try_emplace(at, initial<T>(elements.array, at)).first->second);
    }
  }
};

constexpr long most_elements = 1000;
inline int points = 0;

/// Both ends of a range and some of the rest, for one of \p depth nested loops.
inline std::set<int> some(int start, int end, int level, int depth) {
  std::uint32_t draws = hash(level);
  auto wanted = std::min<long>(end - start, std::max(3.0, std::pow(points, 1.0 / depth)));
  if (wanted <= 0)
    return {};
  std::set<int> chosen{start, end - 1};
  while (std::ssize(chosen) < wanted)
    chosen.insert(start + int(hash(++draws) % (end - start)));
  return chosen;
}

using Reference = void(const long *sizes, Elements *arrays);

inline int serve_references(std::span<Reference *const> references, int argc, char **argv) {
  if (argc != 2)
    fail("expected POINTS");
  points = std::stoi(argv[1]);
  for (std::size_t loop = 0; std::cin >> loop && loop < references.size();) {
    std::vector<long> sizes = read_list();
    std::vector<Elements> arrays(read<std::size_t>());
    for (int i = 0; i < std::ssize(arrays); ++i)
      arrays[i].array = i;
    references[loop](sizes.data(), arrays.data());

    const char *separator = "";
    std::printf(R"({"elements": [)");
    for (const Elements &elements : arrays) {
      auto print = [&](const auto &values) {
        // An odd step, so as not to keep to a few columns.
        long step = std::ssize(values) / most_elements * 2 + 1, seen = 0;
        for (auto [at, value] : values)
          if (seen++ % step == 0)
            std::printf("%s[%d, %ld, %.17g]", std::exchange(separator, ", "), elements.array, at,
                        double(value));
      };
      std::apply([&](const auto &...values) { (print(values), ...); }, elements.written);
    }
    std::puts("]}");
    std::fflush(stdout);
  }
  return EXIT_SUCCESS;
}

} // namespace bench

#endif

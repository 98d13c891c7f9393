// Times the spellings of everyday loops, on data that is made and checked where they run.
//
// Its argument is the milliseconds in a batch of calls. A request on stdin is `SPELLING SIZES
// ARRAYS`, and then for each array `TYPE STORAGE ROWS COLUMNS ELEMENTS`. The answer has the time of
// a call and, as the first call left them, those elements and the sum of their arrays' magnitudes.
#include "everyday.h"
#include "everyday_data.h"
#include "irregular.h"

#include <utility>

namespace {

enum class Type : char { Float = 'f', Double = 'd', Int = 'i', Byte = 'u' };
enum class Storage : char { Flat = 'f', Rows = 'r', Vectors = 'v' };

struct Request {
  Type type = Type(bench::read<char>());
  Storage storage = Storage(bench::read<char>());
  long rows = bench::read<long>(), columns = bench::read<long>();
  std::vector<long> elements = bench::read_list();
};

template <class Function> void with_type(Type type, Function function) {
  switch (type) {
  case Type::Float:
    return function(float());
  case Type::Double:
    return function(double());
  case Type::Int:
    return function(int());
  case Type::Byte:
    return function(std::uint8_t());
  }
  bench::fail("unknown type");
}

template <class T> void make(bench::Array &array, int number, const Request &request) {
  long rows = request.rows, columns = request.columns, count = rows * columns;
  T *data = static_cast<T *>(array.data = std::malloc(count * sizeof(T)));
  if (!data)
    bench::fail("out of memory");
  if (request.storage == Storage::Rows)
    for (long i = 0; i < rows; ++i)
      array.rows.push_back(data + i * columns);
  if (request.storage == Storage::Vectors) {
    array.vectors.assign(rows, std::vector<float>(columns));
    for (long i = 0; i < rows; ++i)
      for (long j = 0; j < columns; ++j)
        array.vectors[i][j] = bench::initial<float>(number, i * columns + j);
    return;
  }
  PARALLEL()
  for (long i = 0; i < count; ++i)
    data[i] = bench::initial<T>(number, i);
}

void flatten(const bench::Vectors &vectors, float *data, long rows, long columns) {
  PARALLEL()
  for (long i = 0; i < rows; ++i)
    for (long j = 0; j < columns; ++j)
      data[i * columns + j] = vectors[i][j];
}

/// Appends the elements that were asked for, and returns the sum of all magnitudes.
template <class T>
double inspect(const T *data, const Request &request, std::vector<double> &values) {
  long count = request.rows * request.columns, wanted = std::ssize(request.elements);
  values.resize(values.size() + wanted);
  double *into = &*(values.end() - wanted), total = 0;
  const long *elements = request.elements.data();
  PARALLEL()
  for (long i = 0; i < wanted; ++i)
    into[i] = data[elements[i]];
  PARALLEL(reduction(+ : total))
  for (long i = 0; i < count; ++i)
    total += std::abs(double(data[i]));
  return total;
}

/// Reading the clock waits for the device, and leaves the data there.
double now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

/// The mean in the quickest batch. The first ones also let the runtime try its strategies.
template <class Function> double seconds_per_call(Function call, double batch_seconds) {
  constexpr int batches = 5;
  double best = INFINITY, start = now();
  for (int batch = 0, calls = 1; batch == 0 || now() - start < batches * batch_seconds; ++batch) {
    double before = now();
    for (int i = 0; i < calls; ++i)
      call();
    best = std::min(best, (now() - before) / calls);
    calls = std::clamp(int(batch_seconds / best), 1, 4 * calls);
  }
  return best;
}

/// JSON as Python reads it.
void print_number(const char *before, double number) {
  if (std::isfinite(number))
    std::printf("%s%.17g", before, number);
  else
    std::printf("%sNaN", before);
}

void answer(bench::Spelling *spelling, double batch_seconds) {
  std::vector<long> sizes = bench::read_list();
  std::vector<Request> requests(bench::read<std::size_t>());
  std::vector<bench::Array> arrays(requests.size());
  for (int i = 0; i < std::ssize(arrays); ++i)
    with_type(requests[i].type, [&]<class T>(T) { make<T>(arrays[i], i, requests[i]); });

  auto call = [&] { spelling(sizes.data(), arrays.data()); };
  call();
  std::vector<double> values;
  double total = 0;
  for (int i = 0; i < std::ssize(arrays); ++i) {
    const Request &request = requests[i];
    if (request.elements.empty())
      continue;
    void *data = arrays[i].data;
    if (request.storage == Storage::Vectors)
      flatten(arrays[i].vectors, static_cast<float *>(data), request.rows, request.columns);
    with_type(request.type,
              [&]<class T>(T) { total += inspect(static_cast<const T *>(data), request, values); });
  }
  double seconds = seconds_per_call(call, batch_seconds);
  for (bench::Array &array : arrays)
    std::free(array.data);

  print_number(R"({"seconds": )", seconds);
  print_number(R"(, "total": )", total);
  std::printf(R"(, "values": [)");
  const char *separator = "";
  for (double value : values)
    print_number(std::exchange(separator, ", "), value);
  std::puts("]}");
}

} // namespace

int main(int argc, char **argv) {
  if (argc != 2)
    bench::fail("expected MILLISECONDS");
  double batch_seconds = std::stod(argv[1]) / 1000;
  for (int spelling = 0; std::cin >> spelling;) {
    answer(bench::spellings[spelling], batch_seconds);
    std::fflush(stdout);
  }
}

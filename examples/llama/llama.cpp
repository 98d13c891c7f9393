// Greedy decoding with a Llama model. Tokens go to stdout, one a line, and timings to stderr.
#include "decoder.h"

#include <chrono>
#include <cstdio>
#include <memory>

constexpr const char *usage = R"(usage: llama FOLDER COUNT TOKEN...
         continues the prompt by COUNT tokens, with a model that convert.py made
       llama --random 1b|tiny COUNT
         times COUNT tokens, with random weights in Llama 3.2 1B's shape or a tiny one)";

constexpr Shape llama_1b{16, 2048, 8192, 32, 8, 64, 128256, true, 1e-5F};
constexpr Shape tiny{2, 72, 200, 6, 2, 12, 301, false, 1e-5F};

double now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

/// Returns the tokens a second after the first, which waits for the prompt and for the weights to
/// reach the device.
double generate(const Model &model, const std::vector<int> &prompt, int count) {
  Decoder decoder(model, prompt.size() + count);
  double start = now();
  for (int token : prompt)
    decoder.feed(token);
  int token = decoder.predict();
  std::printf("%d\n", token);

  double first = now();
  for (int i = 1; i < count; ++i) {
    decoder.feed(token);
    token = decoder.predict();
    std::printf("%d\n", token);
  }
  double rate = (count - 1) / (now() - first);
  std::fprintf(stderr, "first token after %.2f s, then %.1f tokens/s\n", first - start, rate);
  return rate;
}

/// The bytes a second at which a marked loop that does nothing else reads so many \p bytes.
double read_bandwidth(double bytes) {
  long n = bytes / sizeof(std::uint64_t);
  auto words = std::make_unique_for_overwrite<std::uint64_t[]>(n);
  [[parallel]] for (long i = 0; i < n; ++i)
    words[i] = 1;
  double best = 0;
  for (int attempt = 0; attempt < 4; ++attempt) {
    double start = now();
    std::uint64_t count = 0;
    [[parallel]] for (long i = 0; i < n; ++i)
      count += words[i];
    best = std::max(best, count * sizeof(std::uint64_t) / (now() - start));
  }
  return best;
}

void benchmark(const Shape &shape, int count) {
  Model model = random_model(shape);
  double rate = generate(model, {1}, count);

  // Every token reads every weight, but only one row of an embedding that is not tied.
  double bytes = shape.tied ? 0 : -double(model.embedding.size() * sizeof(Bf16));
  model.for_each_matrix([&](Matrix &matrix, int, int) { bytes += matrix.size() * sizeof(Bf16); });
  double bandwidth = read_bandwidth(bytes), bound = bandwidth / bytes;
  std::fprintf(
      stderr,
      "bandwidth bound: %.1f tokens/s, for %.3f GB of weights at %.0f GB/s; %.0f%% reached\n",
      bound, bytes / 1e9, bandwidth / 1e9, 100 * rate / bound);
}

int number(const std::string &text, int least, int most) {
  char *end = nullptr;
  long value = std::strtol(text.c_str(), &end, 10);
  if (text.empty() || *end || value < least || value > most)
    throw std::runtime_error("'" + text + "' is not a number from " + std::to_string(least) +
                             " to " + std::to_string(most));
  return value;
}

int main(int argc, char **argv) try {
  constexpr int most_tokens = 1 << 17;
  std::vector<std::string> args(argv + 1, argv + argc);
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  if (args.size() == 3 && args[0] == "--random" && (args[1] == "1b" || args[1] == "tiny")) {
    benchmark(args[1] == "1b" ? llama_1b : tiny, number(args[2], 2, most_tokens));
  } else if (args.size() >= 3 && !args[0].starts_with("-")) {
    Model model = read_model(args[0]);
    std::vector<int> prompt;
    for (std::size_t i = 2; i < args.size(); ++i)
      prompt.push_back(number(args[i], 0, model.shape.vocabulary - 1));
    generate(model, prompt, number(args[1], 1, most_tokens));
  } else {
    std::fprintf(stderr, "%s\n", usage);
    return 2;
  }
} catch (const std::exception &error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}

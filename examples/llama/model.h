// The shape and the weights of a Llama model: read from a file, or made up.
#ifndef LLAMA_MODEL_H
#define LLAMA_MODEL_H

#include <bit>
#include <cmath>
#include <cstdint>
#include <fstream>
#include <random>
#include <stdexcept>
#include <string>
#include <vector>

/// The upper half of a float.
struct Bf16 {
  std::uint16_t bits;

  static Bf16 from(float value) { return {std::uint16_t(std::bit_cast<unsigned>(value) >> 16)}; }
  operator float() const { return std::bit_cast<float>(unsigned(bits) << 16); }
};

/// Stored by rows, one for each output.
using Matrix = std::vector<Bf16>;

struct Shape {
  int layers, width, hidden, heads, kv_heads, head_size, vocabulary;
  /// Whether the embedding also makes the logits.
  int tied;
  float epsilon;

  int query_size() const { return heads * head_size; }
  int key_size() const { return kv_heads * head_size; }
};

struct Layer {
  Matrix attention_gain, feed_forward_gain;
  /// Rows for the keys, then the values, then the queries. Rows that rotate together are adjacent.
  Matrix kvq;
  Matrix output, gate, up, down;
};

struct Model {
  Shape shape;
  /// How far each pair of a head's dimensions turns from one position to the next, in radians.
  std::vector<float> frequencies;
  Matrix embedding, final_gain, unembedding;
  std::vector<Layer> layers;

  /// Calls `visit(matrix, rows, columns)` in the order of the file.
  template <class Visit> void for_each_matrix(Visit visit) {
    visit(embedding, shape.vocabulary, shape.width);
    layers.resize(shape.layers);
    for (Layer &layer : layers) {
      visit(layer.attention_gain, 1, shape.width);
      visit(layer.kvq, 2 * shape.key_size() + shape.query_size(), shape.width);
      visit(layer.output, shape.width, shape.query_size());
      visit(layer.feed_forward_gain, 1, shape.width);
      visit(layer.gate, shape.hidden, shape.width);
      visit(layer.up, shape.hidden, shape.width);
      visit(layer.down, shape.width, shape.hidden);
    }
    visit(final_gain, 1, shape.width);
    if (!shape.tied)
      visit(unembedding, shape.vocabulary, shape.width);
  }
};

/// Reads what convert.py wrote.
inline Model read_model(const std::string &folder) {
  std::string path = folder + "/model.bin";
  std::ifstream file(path, std::ios::binary);
  auto read = [&]<class T>(T *to, std::size_t count) {
    if (!file.read(reinterpret_cast<char *>(to), count * sizeof(T)))
      throw std::runtime_error("cannot read " + path);
  };
  std::string magic(8, ' ');
  read(magic.data(), magic.size());
  if (magic != "llama v1")
    throw std::runtime_error(path + " was not made by convert.py");

  Model model{};
  read(&model.shape, 1);
  model.frequencies.resize(model.shape.head_size / 2);
  read(model.frequencies.data(), model.frequencies.size());
  model.for_each_matrix([&](Matrix &matrix, std::size_t rows, std::size_t columns) {
    matrix.resize(rows * columns);
    read(matrix.data(), matrix.size());
  });
  return model;
}

/// Speed does not depend on the weights' values.
inline Model random_model(const Shape &shape) {
  Model model{};
  model.shape = shape;
  for (int pair = 0; pair < shape.head_size / 2; ++pair)
    model.frequencies.push_back(std::pow(500000.0F, -2.0F * pair / shape.head_size));

  std::minstd_rand random;
  model.for_each_matrix([&](Matrix &matrix, std::size_t rows, std::size_t columns) {
    // Gains are near 1, and a product keeps the size of its input.
    float middle = rows == 1 ? 1 : 0, reach = std::sqrt(3.0F / columns);
    // Drawing a billion numbers would be slow, so a prime number of them repeats.
    std::size_t size = rows * columns;
    Matrix pattern(std::min<std::size_t>(size, 100003));
    for (Bf16 &weight : pattern)
      weight = Bf16::from(middle + reach * (int(random() % 2001) - 1000) / 1000);
    matrix.reserve(size);
    while (std::size_t count = std::min(pattern.size(), size - matrix.size()))
      matrix.insert(matrix.end(), pattern.begin(), pattern.begin() + count);
  });
  return model;
}

#endif

// Llama's forward pass, one token at a time.
//
// A launch costs about as much as reading 15 MB, so each loop does all that it can: a layer takes
// six. Nothing returns to the host but the token chosen.
#ifndef LLAMA_DECODER_H
#define LLAMA_DECODER_H

#include "model.h"

#include <algorithm>

class Decoder {
public:
  /// Has room for \p context tokens.
  Decoder(const Model &model, int context)
      : model(model), shape(model.shape), x(shape.width), normed(shape.width),
        scores(shape.heads * context), mixed(shape.query_size()), hidden(shape.hidden),
        logits(shape.vocabulary), turns(shape.key_size() + shape.query_size() / 2),
        caches(shape.layers,
               std::vector<float>(context * 2 * shape.key_size() + shape.query_size())) {
    // Values do not rotate.
    for (int pair = 0; pair < int(turns.size()); ++pair)
      if (2 * pair < shape.key_size() || pair >= shape.key_size())
        turns[pair] = model.frequencies[pair % model.frequencies.size()];
  }

  void feed(int token) {
    embed(token);
    for (int i = 0; i < shape.layers; ++i) {
      const Layer &layer = model.layers[i];
      // Each position's keys and values follow the last's. Its queries are needed only now, so
      // they borrow the room of the positions to come.
      float *cache = caches[i].data(), *kvq = cache + position * 2 * shape.key_size();
      project(layer, kvq);
      score(kvq + 2 * shape.key_size(), cache);
      mix(cache + shape.key_size());
      add_product(layer.output, mixed);
      expand(layer);
      add_product(layer.down, hidden);
    }
    ++position;
  }

  /// The likeliest token to follow those that were fed.
  int predict() {
    normalize();
    const Matrix &weights = shape.tied ? model.embedding : model.unembedding;
    [[parallel]] for (int token = 0; token < shape.vocabulary; ++token) {
      float sum = 0;
      for (int k = 0; k < shape.width; ++k)
        sum += weights[token * shape.width + k] * normed[k];
      logits[token] = sum;
    }

    int best = 0;
    float highest = -INFINITY;
    [[parallel]] for (int token = 0; token < shape.vocabulary; ++token)
      if (logits[token] > highest) {
        highest = logits[token];
        best = token;
      }
    return best;
  }

private:
  /// RMSNorm's factor. A loop that reads all of x anyway sums its squares on the way.
  float norm_factor(float squares) const {
    return 1 / std::sqrt(squares / shape.width + shape.epsilon);
  }

  void embed(int token) {
    [[parallel]] for (int k = 0; k < shape.width; ++k)
      x[k] = model.embedding[token * shape.width + k];
  }

  /// Normalises x, multiplies it into keys, values and queries, and rotates them by the position.
  void project(const Layer &layer, float *kvq) {
    int n = shape.width, pairs = turns.size();
    [[parallel]] for (int pair = 0; pair < pairs; ++pair) {
      float squares = 0, a = 0, b = 0;
      for (int k = 0; k < n; ++k) {
        float input = x[k] * layer.attention_gain[k];
        squares += x[k] * x[k];
        a += layer.kvq[2 * pair * n + k] * input;
        b += layer.kvq[(2 * pair + 1) * n + k] * input;
      }
      float angle = position * turns[pair], cos = std::cos(angle), sin = std::sin(angle);
      float factor = norm_factor(squares);
      kvq[2 * pair] = factor * (a * cos - b * sin);
      kvq[2 * pair + 1] = factor * (b * cos + a * sin);
    }
  }

  /// How well each head's query matches the key at each position. A group of heads shares keys.
  void score(const float *queries, const float *keys) {
    int size = shape.head_size, stride = 2 * shape.key_size(), length = position + 1;
    int members = shape.heads / shape.kv_heads;
    float scale = 1 / std::sqrt(float(size));
    [[parallel]] for (int group = 0; group < shape.kv_heads; ++group)
      for (int member = 0; member < members; ++member)
        for (int t = 0; t < length; ++t) {
          int head = group * members + member;
          float sum = 0;
          for (int d = 0; d < size; ++d)
            sum += queries[head * size + d] * keys[t * stride + group * size + d];
          scores[head * length + t] = scale * sum;
        }
  }

  /// Averages the values by the softmax of the scores. Working that out again for each dimension
  /// is cheaper than another launch.
  void mix(const float *values) {
    int size = shape.head_size, stride = 2 * shape.key_size(), length = position + 1;
    int members = shape.heads / shape.kv_heads;
    [[parallel]] for (int group = 0; group < shape.kv_heads; ++group)
      for (int member = 0; member < members; ++member)
        for (int d = 0; d < size; ++d) {
          int head = group * members + member;
          float highest = -INFINITY, total = 0, sum = 0;
          for (int t = 0; t < length; ++t)
            highest = std::max(highest, scores[head * length + t]);
          for (int t = 0; t < length; ++t) {
            float weight = std::exp(scores[head * length + t] - highest);
            total += weight;
            sum += weight * values[t * stride + group * size + d];
          }
          mixed[head * size + d] = sum / total;
        }
  }

  /// Normalises x and applies the first half of the feed-forward network, SwiGLU.
  void expand(const Layer &layer) {
    int n = shape.width;
    [[parallel]] for (int row = 0; row < shape.hidden; ++row) {
      float squares = 0, gate = 0, up = 0;
      for (int k = 0; k < n; ++k) {
        float input = x[k] * layer.feed_forward_gain[k];
        squares += x[k] * x[k];
        gate += layer.gate[row * n + k] * input;
        up += layer.up[row * n + k] * input;
      }
      float factor = norm_factor(squares);
      gate *= factor;
      hidden[row] = gate / (1 + std::exp(-gate)) * up * factor;
    }
  }

  void add_product(const Matrix &weights, const std::vector<float> &input) {
    int n = input.size();
    [[parallel]] for (int row = 0; row < shape.width; ++row) {
      float sum = 0;
      for (int k = 0; k < n; ++k)
        sum += weights[row * n + k] * input[k];
      x[row] += sum;
    }
  }

  /// Every row sums the squares for itself, so that the host need not wait for the total.
  void normalize() {
    [[parallel]] for (int row = 0; row < shape.width; ++row) {
      float squares = 0;
      for (int k = 0; k < shape.width; ++k)
        squares += x[k] * x[k];
      normed[row] = x[row] * norm_factor(squares) * model.final_gain[row];
    }
  }

  const Model &model;
  Shape shape;
  int position = 0;
  /// x is the residual stream.
  std::vector<float> x, normed, scores, mixed, hidden, logits;
  /// For each pair of rows of Layer::kvq, the angle that it turns by for each position.
  std::vector<float> turns;
  std::vector<std::vector<float>> caches;
};

#endif

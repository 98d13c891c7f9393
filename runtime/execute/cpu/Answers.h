// Remembers which accesses a loop's spans have told apart, for as long as its index data stays the
// same. Any host code may change that data unseen, so each answer keeps a copy to compare.
#ifndef PARLOOP_RUNTIME_EXECUTE_CPU_ANSWERS_H
#define PARLOOP_RUNTIME_EXECUTE_CPU_ANSWERS_H

#include "runtime/support/RangeSet.h"

#include <array>
#include <map>
#include <memory>

namespace parloop::runtime::cpu {

struct Doubt;
struct Job;

struct Answer {
  /// Whether each of \p Doubts is one that was settled, though its arrays may have moved together.
  bool covers(const Job &Launch, std::span<const Doubt> Doubts) const;

  /// Sorted. Each has a doubt's accesses and where they are, as seen from the base of the first.
  std::vector<std::array<std::uint64_t, 8>> Settled;
  bool AreUpdatesApart = false;
  /// By access, as offsets from its base.
  std::vector<ByteRange> Ranges;
  /// Covers the index data.
  RangeSet Hulls;
  /// The index data itself, and what it was. Without a copy there is no answer.
  std::vector<ByteRange> Runs;
  std::unique_ptr<char[]> Copy;
  /// Where each thread's piece of work starts, in Runs and in Copy, and where the last ends.
  std::vector<std::pair<std::size_t, std::uint64_t>> Pieces;
  std::uint64_t KeptBytes = 0;
  /// How often the question has been asked in vain since it was last answered.
  std::uint64_t Askings = 0;
};

/// Those of one loop.
class Answers {
public:
  Answers() = default;
  Answers(const Answers &) = delete;
  ~Answers() { clear(); }

  /// If the index data is as it was, sets Launch.Hulls as FindRanges would.
  const Answer *recall(Job &Launch);
  /// After spans have settled \p Doubts. Returns whether later launches may well be spared that.
  bool remember(Job &Launch, std::span<const Doubt> Doubts);

private:
  void forget(Answer &Old);
  void clear();

  /// By the values that decide the offsets.
  std::map<std::vector<std::uint64_t>, Answer> Known;
  /// How many questions in a row have been new.
  std::uint64_t Novelties = 0;
};

} // namespace parloop::runtime::cpu

#endif

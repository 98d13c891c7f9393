// What launches on a GPU have found out about their addresses, for as long as it holds.
#ifndef PARLOOP_RUNTIME_MEMORY_ANSWERS_H
#define PARLOOP_RUNTIME_MEMORY_ANSWERS_H

#include "runtime/device/BufferPool.h"
#include "runtime/memory/Reach.h"
#include "runtime/support/RecentMap.h"

#include <map>
#include <set>

namespace parloop::runtime {

/// The bytes that some accesses are allowed, where the launch check could not bound them.
struct Window {
  /// Where their base pointed; 0 if it is paged.
  std::uint64_t Base = 0;
  /// One range, or if it is paged, whole pages.
  RangeSet Bytes = {};
  /// The part of that range which is more than padding.
  ByteRange Core = {};
  /// A paged window leaves out what other bases use, until it turns out to need some of that.
  bool IsClipped = true;
  /// Its size when it was last found from nothing by the inspector; 0 if it is a guess.
  std::uint64_t Surveyed = 0;
  /// How often it has been too small for a later launch, though it was still on the device.
  unsigned Misses = 0;
};

/// Weighs the uploads of one window of a loop against a survey, which would find what it needs.
struct WindowAccount {
  /// The bytes that have probably gone up in vain. The first survey must also pay for a build.
  double Waste = -(8 << 20);
  /// How much of the window the last survey kept, and in how many rounds.
  double Kept = 0;
  unsigned Rounds = 0;
  bool HasUploaded = false;
};

/// By the window of an access, or for one that has none, a number beyond those.
using WindowMap = std::map<std::uint32_t, Window>;

/// A page table on the device, and what it was made of.
struct PageTable {
  Lease Memory;
  std::vector<RangeSet> Pages = {};
  std::uint64_t LayoutVersion = 0;
};

struct Answer {
  enum class Question : std::uint8_t {
    WhereLastTime, ///< Windows is only a first guess, and Table saves making another.
    StaysInside,   ///< The loop takes no exit, and stays in Windows wherever their bases point.
    AreDistinct,   ///< The suspects of its key do not conflict, when shared out by Finest.
  };

  /// It holds for as long as no byte of Indices changes.
  bool IsCurrent = false;
  /// Grows whenever something that a launch may have taken from it changes.
  std::uint64_t Version = 0;
  RangeSet Indices;
  Classes IndexClasses = AllClasses;

  WindowMap Windows;
  /// The strategies that have stayed in Windows, or none for the inspector. It holds for no others,
  /// since a tuned kernel may make more accesses than the loop, or fewer.
  std::vector<const abi::Strategy *> TriedBy;
  PageTable Table;
  unsigned Finest = 0;
};

class Answers {
public:
  using Key = std::tuple<const abi::Plan *, Answer::Question, std::vector<std::uint64_t>>;

  /// Makes an empty one if need be.
  std::shared_ptr<Answer> find(Key Wanted);
  /// Makes \p Found current. \p Indices must be on the device, so that any change is noticed.
  void confirm(Answer &Found, RangeSet Indices, Classes IndexClasses);
  /// Spoils the answers that depend on \p Changed. Rows share pages with the tables that lead to
  /// them, but no valid program reads as a pointer what it has written as a `double`.
  void noteChange(const RangeSet &Changed, Classes Written = AllClasses);
  void clear();
  bool empty() const { return Known.empty(); }

  /// The latest changes that have spoiled answers. They may have hit mere padding, so windows are
  /// padded short of them.
  RangeSet Unsteady;
  /// By loop and window, whichever arrays the loop is given.
  std::map<std::pair<const abi::Plan *, std::uint32_t>, WindowAccount> Accounts;

private:
  void drop(Answer &Old);

  RecentMap<Key, std::shared_ptr<Answer>> Known;
  std::set<Answer *> Current;
  /// Covers the indices of those, so that most changes need not look at any.
  RangeSet Watched;
};

} // namespace parloop::runtime

#endif

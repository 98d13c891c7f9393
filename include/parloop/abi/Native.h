// The host code that the compiler makes of a marked loop, and how the runtime calls it.
//
// It works in place, on host addresses. A routine runs a box of iterations on the calling thread;
// threads, chunks and tiles are the runtime's business.
#ifndef PARLOOP_ABI_NATIVE_H
#define PARLOOP_ABI_NATIVE_H

#include "parloop/abi/Kernel.h"

#include <string>
#include <vector>

namespace parloop::abi {

/// The offsets from a base at which its indirect reads are allowed, modulo 2^64.
struct NativeWindow {
  std::uint64_t Begin = 1ULL << 63, Size = UINT64_MAX;

  /// It lets every read pass, as the default does.
  bool isOpen() const { return Size == UINT64_MAX; }
};

/// Some bytes that a routine has found outside their window. It need not say which.
struct Miss {
  std::uint64_t Base = UINT64_MAX, Offset = 0, Size = 0;
};

/// What FindRanges reports of an access, if that happens.
struct NativeRange {
  /// The bytes that it stays within, from its base.
  std::uint64_t Offset = 0, Size = 0;
  /// If not 0, each iteration's bytes lie beyond those of the last, taking together all accesses
  /// that have this number.
  std::uint64_t Series = 0;
};

/// What a routine returns, beyond the values of Stop.
enum NativeStop : std::uint32_t {
  MissedWindow = 1U << 28,
  /// Another thread has stopped, or a probe seems to have been misled into an endless loop.
  GaveUp,
};

struct Task {
  /// The iterations of each grid level. Only a Ranged level looks at these.
  std::uint64_t Begin[MaxGridLevels] = {}, End[MaxGridLevels] = {};
  /// The bits of each of NativePlan::Arguments.
  const std::uint64_t *Arguments = nullptr;
  /// Where each base points. A paged one has 0, or the distance to the copy that Fast updates.
  const std::uint64_t *Bases = nullptr;
  /// Each routine says what it keeps here.
  std::uint64_t *Record = nullptr;
  /// Combine fills this as the status buffer. A routine that speculates polls its first word.
  std::uint64_t *Status = nullptr;
  /// As in Windows.h. No value from outside a window ever decides an address, a branch or a
  /// divisor.
  const NativeWindow *Windows = nullptr;
  Miss *Missed = nullptr;
  /// If 0, the launch check has ruled out the plain exits.
  std::uint64_t MayExitPlainly = 1;
  /// By access: whether ListSpans and Track call Visit for it.
  const std::uint8_t *Watched = nullptr;
  /// Returns 0 to end the routine. Those two say what else it takes and returns.
  std::uint64_t (*Visit)(const Task *Self, std::uint64_t Access, std::uint64_t Iteration,
                         std::uint64_t Address, std::uint64_t Operand) = nullptr;
  /// Called with Spills when adding Term to the float of Size bytes at Address, which holds Old,
  /// gives an infinity. Returns true if it has taken the term, so that the element stays.
  bool (*Spill)(void *Spills, std::uint64_t Address, std::uint64_t Size, double Old,
                double Term) = nullptr;
  void *Spills = nullptr;
  /// The position of the step in its strategy.
  std::uint64_t Step = 0;
  /// NativePlan::ScratchBytes that are this thread's alone, aligned to a cache line.
  char *Scratch = nullptr;
  /// Likewise Plan::PoolBytes.
  char *Pool = nullptr;
};

/// Returns a Stop or a NativeStop.
using Routine = std::uint32_t (*)(const Task *);

/// The table in the program. A routine that the loop does not need is null.
struct NativeCode {
  /// The loop, for any processor and any launch that may run in parallel. It lacks the exits, but
  /// for those of NativePlan::TestsExits. Its updates are atomic, and only level 0 is ranged. It
  /// leaves its share of the reductions in RecordWords words of Record.
  Routine General;
  /// Likewise, where the assumptions of their strategies hold. On x86-64 Fast needs level v3 of the
  /// instruction set (AVX2), and Widest level v4 (AVX-512).
  Routine Fast, Widest;
  /// Merges the first End[0] records, in the order of their iterations.
  Routine Combine;
  /// The probes are the loop cut down to its exits and addresses, and write no program data.
  /// FindRanges needs what Fast does. Its Record is a NativeRange for each access, which starts
  /// empty. ListSpans visits runs of bytes that cover the accesses, with their size as the operand.
  Routine FindRanges, ListSpans;
  /// Like General, but with all exits. It visits each access, with the bits to be stored as the
  /// operand, and then makes it at the address that is returned. Visit leaves in Missed the run of
  /// bytes that needs no further visit.
  Routine Track;
  /// Like Fast and Widest, but they run the one of the loop's nests that Task::Step says.
  Routine FastNests, WidestNests;
  /// See Rehearsal.h. It is there even if NativePlan::Failure says that the others are not.
  Routine Rehearse;

  /// How a step names its routine.
  enum Index : std::uint8_t {
    GeneralIndex,
    FastIndex,
    WidestIndex,
    CombineIndex,
    FastNestsIndex,
    WidestNestsIndex
  };
  Routine at(std::uint32_t Position) const {
    const Routine All[] = {General, Fast, Widest, Combine, FastNests, WidestNests};
    return All[Position];
  }
};

/// No valid program reads as one class what it has written as another, unless one is Any.
enum class AliasClass : std::uint8_t { Any, Int16, Int32, Int64, Float, Double };

constexpr bool mayAlias(AliasClass A, AliasClass B) {
  return A == B || A == AliasClass::Any || B == AliasClass::Any;
}

/// What may have been written before a read, in its iteration of the marked loop.
enum class Precedence : std::uint8_t {
  Nothing,
  OtherLevels, ///< Only what other iterations of the inner grid levels write.
  Anything,
};

struct NativeAccess {
  AliasClass Class = AliasClass::Any;
  bool IsCompared = false; ///< General and Fast compare this read with its window.
  bool HasRange = false;   ///< FindRanges reports its range.
  bool IsListed = false;   ///< ListSpans reports its spans.
  bool IsProbed = false;   ///< The probes perform this read.
  bool IsConfined = false; ///< They compare it with its window first.
  Precedence Follows = Precedence::Nothing;

  void fields(auto &&Visit) {
    Visit(Class, IsCompared, HasRange, IsListed, IsProbed, IsConfined, Follows);
  }
};

/// How updates combine. Lower and Higher take the new value if it compares so; Min and Max differ
/// from them only on floats, where they are `fmin` and `fmax`.
enum class UpdateKind : std::uint8_t { Add, Mul, And, Or, Xor, Min, Max, Lower, Higher };

/// A base that Fast updates without atomics, so that each thread needs a copy.
struct UpdatedBase {
  std::uint32_t Base = 0;
  std::uint8_t ElementType = 0; ///< A Type.
  UpdateKind Kind = UpdateKind::Add;

  void fields(auto &&Visit) { Visit(Base, ElementType, Kind); }
};

/// What a routine does with a grid level.
struct NativeLevel {
  bool Independent = false; ///< It assumes that the launch finds the level so.
  bool Ranged = false;
  /// The most iterations that one call may be given, if not 0. Best divided in multiples of Grain.
  std::uint32_t Tile = 0, Grain = 1;
  /// A nest has levels of its own, each of which may stand for several. This is then the setup node
  /// of the count. The first has equally many iterations for each of the marked loop's, in order.
  std::uint32_t Count = UINT32_MAX;
  /// Each piece that the level is cut into costs as much as this many more iterations.
  std::uint32_t Overhead = 0;

  void fields(auto &&Visit) { Visit(Independent, Ranged, Tile, Grain, Count, Overhead); }
};

/// One loop of the nest, for guessing how long the original takes. Inner loops come later.
struct LoopCost {
  std::uint32_t Parent = 0;
  std::uint32_t Trips = 0;      ///< An index into NativePlan::Arguments, for an I64.
  std::uint32_t Ticks = 0;      ///< Of an iteration, less its inner loops.
  std::uint32_t Visits = 0;     ///< Likewise, its accesses to program data.
  std::uint32_t ProbeTicks = 0; ///< Likewise, in FindRanges.

  void fields(auto &&Visit) { Visit(Parent, Trips, Ticks, Visits, ProbeTicks); }
};

inline constexpr std::uint64_t TicksPerNanosecond = 32;

struct NativePlan {
  /// Why there is no NativeCode; empty if its address is in the slot numbered Slot.
  std::string Failure = "it was compiled without code for the CPU";
  std::uint32_t Slot = 0;
  std::vector<std::uint32_t> Arguments; ///< Setup nodes.
  std::vector<NativeAccess> Accesses;

  std::vector<UpdatedBase> Updated;
  std::vector<LoopCost> Costs;
  std::uint32_t RecordWords = 0;
  std::uint32_t ScratchBytes = 0;

  /// The loop's routines may read what the original never does.
  bool Speculates = false;
  /// General and Fast compare their indirect reads with windows, and write only through bases that
  /// may point to a buffer instead.
  bool MayStage = false;
  /// They also test the exits that depend on data, and are safe to run beyond one.
  bool TestsExits = false;
  /// Some Trips are mere guesses, and iterations may differ widely.
  bool Uneven = false;
  /// Fast calls Task::Spill for Plan::SharedSums. General always does.
  bool FastSpills = false;

  void fields(auto &&Visit) {
    Visit(Failure, Slot, Arguments, Accesses, Updated, Costs, RecordWords, ScratchBytes, Speculates,
          MayStage, TestsExits, Uneven, FastSpills);
  }
};

} // namespace parloop::abi

#endif

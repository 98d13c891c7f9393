// A loop whose body the host compiler has built. Either only the host's cores can run it, or it
// also has a plan, whose launches may be handed over to it.
//
// The runtime knows nothing of its data. A *state* holds the loop's counters and one chunk's
// results, and only the loop's routine looks into it.
#ifndef PARLOOP_ABI_HOSTLOOP_H
#define PARLOOP_ABI_HOSTLOOP_H

#include <cstdint>
#include <string>
#include <vector>

namespace parloop::abi {

enum class HostStep : std::uint8_t {
  Start,   ///< Gives the state the program's counters.
  Finish,  ///< Steps its counters to the end of the loop, and returns how often.
  Advance, ///< Steps them over Count iterations.
           /// Returns 0 if a launch of Count iterations is safe, or else one more than an index
           /// into HostLoop::Hazards.
  Check,
  Run,     ///< Runs Count iterations, and leaves their results in the state.
  RunLast, ///< Likewise for the last chunk, which works on the program's own scratch objects.
  Merge,   ///< Gives the program the results, which must come in order.
  Drop,    ///< Frees what a chunk that will not be merged has left in its state.
};

using HostRoutine = std::uint64_t (*)(std::uint64_t *Slots, char *State, std::uint64_t Count,
                                      std::uint64_t Step);

/// Every routine's symbol has this in it. A routine never runs while its thread has data on a
/// device.
inline constexpr const char *HostRoutineInfix = ".parloop.";

/// The first word of a state is the `exception_ptr` that has ended its chunk, or 0. Merge moves it
/// to the first slot.
inline constexpr unsigned ExceptionBytes = 8, StateAlignment = 64;

/// When a routine may run in place of its plan's code for the CPU, if it turns out to be faster.
enum class Competes : std::uint8_t {
  Never,
  IfSettled, ///< The plan's launch check has ruled out all conflicts and exits.
  Always,
};

struct HostLoop {
  bool hasPlan() const { return Cause.empty(); }

  std::string File;
  std::uint32_t Line = 0;
  /// Why no GPU runs it, as a clause. Empty if it has a plan.
  std::string Cause;
  std::vector<std::string> Hazards;
  /// The first CounterBytes of a state start as zero, and hold all that Run needs of it.
  std::uint32_t StateBytes = 0, CounterBytes = 0;
  bool RequireParallel = false, Quiet = false;
  /// Some reduction rounds, so the chunks must follow from the count alone.
  bool ReordersFloats = false;
  /// An iteration has no loop and no call of unknown length.
  bool IsLight = false;
  /// It calls parloop_await_turn, and parloop_save_bytes.
  bool TakesTurns = false, IsUndoable = false;
  abi::Competes Competes = abi::Competes::Never;
  /// It may run a launch for which its plan has taken an exit.
  bool TakesExits = false;

  void fields(auto &&Visit) {
    Visit(File, Line, Cause, Hazards, StateBytes, CounterBytes, RequireParallel, Quiet,
          ReordersFloats, IsLight, TakesTurns, IsUndoable, Competes, TakesExits);
  }
};

} // namespace parloop::abi

// NOLINTBEGIN(readability-identifier-naming): C symbols.
#pragma GCC visibility push(default)
extern "C" {

/// Tries to run a loop on the host's cores, and returns a LaunchResult. \p Loop is an encoded
/// HostLoop, without a header. \p Memo starts as null, and is the runtime's. For a loop with a
/// plan, LeftToHost asks for another call of parloop_launch.
int parloop_share(const char *Loop, void **Memo, parloop::abi::HostRoutine Routine,
                  std::uint64_t *Slots);

// A routine calls these to check a launch.

/// Whether the bytes from \p Begin to \p End are readable, and not known to pass the end of the
/// block that starts at \p Origin.
int parloop_is_valid(std::uint64_t Origin, std::uint64_t Begin, std::uint64_t End) noexcept;
/// Whether printing to the `FILE` at \p Stream, which may be invalid, can reach the program's data.
int parloop_prints_to_memory(std::uint64_t Stream) noexcept;

// And these as it runs a chunk.

/// Waits until all earlier iterations have run. With \p IsFinal the caller is about to end the
/// process, so it also waits until the later ones have stopped.
void parloop_await_turn(std::uint64_t IsFinal) noexcept;
/// Before a write that must be undone if an earlier iteration throws. Returns \p Address.
void *parloop_save_bytes(void *Address, std::uint64_t Size) noexcept;
/// Around a call that may add a key to a shared map. Each returns its argument.
void *parloop_lock_keys(void *Key) noexcept;
void *parloop_unlock_keys(void *Element) noexcept;
/// For a chunk's own scratch, of which it copies what is readable. Running out of memory stops the
/// program.
void *parloop_copy_bytes(const void *Bytes, std::uint64_t Size) noexcept;
void parloop_free_bytes(void *Copy) noexcept;
/// In a handler: stores in \p State what \p Current, the program's std::current_exception, gives.
void parloop_keep_exception(char *State, void *Current) noexcept;
}
#pragma GCC visibility pop
// NOLINTEND(readability-identifier-naming)

#endif

#ifndef PARLOOP_RUNTIME_MEMORY_FUNCTIONTABLE_H
#define PARLOOP_RUNTIME_MEMORY_FUNCTIONTABLE_H

#include <atomic>
#include <cstdint>
#include <mutex>

namespace parloop::runtime {

/// Maps the addresses of functions to pointers, while the program's files are loaded and unloaded.
/// A look-up takes no lock. It needs no constructor or destructor, so it can be used at any time.
class FunctionTable {
public:
  /// A function keeps its slot for good; removing it only clears the value.
  struct Slot {
    std::atomic<void *> Function, Value;
  };

  /// Null if \p Function was never added.
  const Slot *find(void *Function) const;
  /// \p Value must be an address in the file that defines \p Function. Does nothing if another
  /// library's definition has taken the function's place, or if memory runs out.
  void add(void *Function, void *Value) noexcept;
  /// Does nothing if \p Function has another value. It takes no lock, since a forked child comes
  /// here at exit; the loader already lets only one thread load or unload.
  void remove(void *Function, void *Value);

private:
  struct Slots;

  Slots &makeRoom();

  std::atomic<Slots *> Current = nullptr;
  std::mutex Adding;
};

} // namespace parloop::runtime

#endif

#ifndef PARLOOP_RUNTIME_EXECUTE_CPU_WINDOWS_H
#define PARLOOP_RUNTIME_EXECUTE_CPU_WINDOWS_H

#include "runtime/execute/cpu/Job.h"

namespace parloop::runtime::cpu {

/// Chooses where the indirect reads of each base are allowed, and gives the job's routines those
/// windows for its own lifetime.
class Windows {
public:
  /// The reads that \p IsCompared names must stay out of \p Forbidden, and with \p MustProve also
  /// in memory that is known to be readable.
  Windows(Job &Launch, bool abi::NativeAccess::*IsCompared, RangeSet Forbidden, bool MustProve);
  Windows(const Windows &) = delete;
  ~Windows();

  /// Changes a window so that it has \p Missed. Returns false if that is impossible or hopeless.
  bool admit(const abi::Miss &Missed);

private:
  std::uint64_t originOf(std::size_t Base) const { return Launch.Common.Bases[Base]; }
  std::size_t mostFor(std::size_t Base) const;
  void guess(std::size_t Base);
  ByteRange gapAround(std::uint64_t Address) const;
  /// Puts \p Bytes first among the windows of a base.
  void add(std::size_t Base, ByteRange Bytes);
  void publish(std::size_t Base);
  /// \p Old with \p Wanted and some more, or nothing if that is not allowed.
  ByteRange grow(ByteRange Old, ByteRange Wanted) const;

  Job &Launch;
  const RangeSet Forbidden;
  const bool MustProve;
  /// By base. Only a paged one has several, and an open one has none.
  std::vector<std::vector<abi::NativeWindow>> Lists;
  /// What the routines see: the first window of each base, then the second of each, and so on.
  std::vector<abi::NativeWindow> Table;
  const abi::NativeWindow *const Open;
  /// By base: how many windows its misses have made.
  std::vector<unsigned> Moves;
};

} // namespace parloop::runtime::cpu

#endif

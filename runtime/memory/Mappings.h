#ifndef PARLOOP_RUNTIME_MEMORY_MAPPINGS_H
#define PARLOOP_RUNTIME_MEMORY_MAPPINGS_H

#include "runtime/support/RangeSet.h"

namespace parloop::runtime {

/// Says what kind of memory lies at an address. It remembers its answers, so it must be replaced
/// whenever the program may have mapped or protected something.
class Mappings {
public:
  /// The parts of \p Ranges whose bytes may be seen or changed through another address.
  RangeSet shared(const RangeSet &Ranges);
  bool isShared(std::uint64_t Address);
  /// The parts that the program cannot write.
  RangeSet readOnly(const RangeSet &Ranges);
  /// The private mappings of files that begin before \p End, but for those of loaded code. They
  /// change with the file. With an \p Inode, only those that may be of that file.
  RangeSet ofFiles(std::uint64_t End, std::uint64_t Inode = 0);

private:
  struct File {
    ByteRange Range;
    std::uint64_t Inode;
  };

  void readUpTo(std::uint64_t Address);

  /// These are complete for the addresses below KnownEnd.
  RangeSet Shared, ReadOnly;
  std::vector<File> PrivateFiles, WritableFiles;
  std::uint64_t KnownEnd = 0;
};

} // namespace parloop::runtime

#endif

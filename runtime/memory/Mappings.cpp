#include "runtime/memory/Mappings.h"

#include <charconv>
#include <fcntl.h>
#include <string>
#include <unistd.h>

namespace parloop::runtime {

/// The whole list takes as long to read as many small launches. But it ascends, and static data and
/// the heap come before the drivers' many mappings, so reading stops as early as it can.
void SharedMappings::readUpTo(std::uint64_t Address) {
  std::vector<ByteRange> Shared;
  std::uint64_t Reached = 0;
  std::string Text;
  char Chunk[1024];
  long Size = -1;
  int File = open("/proc/thread-self/maps", O_RDONLY | O_CLOEXEC);
  while (File >= 0 && Reached < Address && (Size = read(File, Chunk, sizeof Chunk)) > 0) {
    Text.append(Chunk, Size);
    // Each line begins like "7f00-7f80 rw-s".
    for (std::size_t Length = 0; (Length = Text.find('\n')) != std::string::npos;) {
      ByteRange Range;
      const char *End = Text.data() + Length;
      const char *Next = std::from_chars(Text.data(), End, Range.Begin, 16).ptr;
      Next = std::from_chars(std::min(Next + 1, End), End, Range.End, 16).ptr;
      if (End - Next > 4 && Next[4] != 'p')
        Shared.push_back(Range);
      Reached = Range.End;
      Text.erase(0, Length + 1);
    }
  }
  if (File >= 0)
    close(File);
  // If the system will not tell, any address may be shared.
  if (Size < 0 || Reached == 0)
    Shared = {{0, UINT64_MAX}};
  Known = RangeSet(std::move(Shared));
  KnownEnd = Size > 0 ? Reached : UINT64_MAX;
}

RangeSet SharedMappings::within(const RangeSet &Ranges) {
  // A second reading goes to the end, so that there is never a third.
  if (Ranges.hull().End > KnownEnd)
    readUpTo(KnownEnd == 0 ? Ranges.hull().End : UINT64_MAX);
  return Known & Ranges;
}

} // namespace parloop::runtime

#include "runtime/memory/Mappings.h"
#include "runtime/support/HostMemory.h"

#include <charconv>
#include <dlfcn.h>
#include <fcntl.h>
#include <string>
#include <unistd.h>

namespace parloop::runtime {

/// All addresses, if the system will not tell.
static RangeSet readSharedMappings() {
  int File = open("/proc/self/maps", O_RDONLY | O_CLOEXEC);
  std::string Text;
  char Chunk[4096];
  long Size = -1;
  while (File >= 0 && (Size = read(File, Chunk, sizeof Chunk)) > 0)
    Text.append(Chunk, Size);
  if (File >= 0)
    close(File);
  if (Size < 0 || Text.empty())
    return ByteRange{0, UINT64_MAX};

  // Each line begins like "7f00-7f80 rw-s".
  std::vector<ByteRange> Shared;
  for (const char *Next = Text.data(), *End = Next + Text.size(); Next < End;) {
    ByteRange Range;
    Next = std::from_chars(Next, End, Range.Begin, 16).ptr;
    Next = std::from_chars(Next + 1, End, Range.End, 16).ptr;
    if (End - Next > 4 && Next[4] != 'p')
      Shared.push_back(Range);
    Next = std::find(Next, End, '\n') + 1;
  }
  return RangeSet(std::move(Shared));
}

static const std::uint64_t HeapStart = addressOf(sbrk(0));

/// Reading the list takes as long as many small launches, and most small arrays need no more than
/// this.
static bool isHeapOrStatic(ByteRange Range) {
  dl_find_object Object;
  return ByteRange{HeapStart, addressOf(sbrk(0))}.contains(Range) ||
         (_dl_find_object(pointerTo(Range.Begin), &Object) == 0 &&
          Range.End <= addressOf(Object.dlfo_map_end));
}

RangeSet SharedMappings::within(const RangeSet &Ranges) {
  if (!Known) {
    if (std::ranges::all_of(Ranges, isHeapOrStatic))
      return {};
    Known = readSharedMappings();
  }
  return *Known & Ranges;
}

} // namespace parloop::runtime

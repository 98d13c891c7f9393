#include "runtime/memory/Mappings.h"
#include "runtime/memory/Libraries.h"
#include "runtime/support/HostMemory.h"

#include <charconv>
#include <fcntl.h>
#include <string>
#include <unistd.h>

namespace parloop::runtime {

namespace {

/// A line of /proc/self/maps, which begins like "7f00-7f80 rw-s 0000 08:01 1234".
struct Line {
  explicit Line(std::string_view Text) {
    auto Field = [&](char End) {
      std::string_view Own = Text.substr(0, Text.find(End));
      Text.remove_prefix(std::min(Own.size() + 1, Text.size()));
      return Own;
    };
    auto Parse = [](std::string_view Digits, std::uint64_t &Number, int Base) {
      std::from_chars(Digits.begin(), Digits.end(), Number, Base);
    };
    Parse(Field('-'), Range.Begin, 16);
    Parse(Field(' '), Range.End, 16);
    std::string_view Rights = Field(' ');
    IsShared = !Rights.ends_with('p');
    IsWritable = !Rights.starts_with("r-");
    Field(' ');
    Field(' ');
    Parse(Field(' '), Inode, 10);
  }

  ByteRange Range;
  bool IsShared, IsWritable;
  std::uint64_t Inode = 0;
};

} // namespace

/// The whole list takes as long to read as many small launches. But it ascends, and static data and
/// the heap come before the drivers' many mappings, so reading stops as early as it can.
void Mappings::readUpTo(std::uint64_t Address) {
  if (Address <= KnownEnd)
    return;
  // A second reading goes to the end, so that there is never a third.
  if (KnownEnd != 0)
    Address = UINT64_MAX;
  *this = {};
  std::vector<ByteRange> AllShared, AllReadOnly;
  std::uint64_t Reached = 0;
  std::string Text;
  char Chunk[1024];
  long Size = -1;
  int List = open("/proc/thread-self/maps", O_RDONLY | O_CLOEXEC);
  while (List >= 0 && Reached < Address && (Size = read(List, Chunk, sizeof Chunk)) > 0) {
    Text.append(Chunk, Size);
    for (std::size_t Length = 0; (Length = Text.find('\n')) != std::string::npos;) {
      Line Next(std::string_view(Text).substr(0, Length));
      if (Next.IsShared)
        AllShared.push_back(Next.Range);
      if (!Next.IsWritable)
        AllReadOnly.push_back(Next.Range);
      if (Next.IsShared && Next.IsWritable)
        WritableFiles.push_back({Next.Range, Next.Inode});
      if (!Next.IsShared && Next.Inode != 0 && !libraryOf(pointerTo(Next.Range.Begin)))
        PrivateFiles.push_back({Next.Range, Next.Inode});
      Reached = Next.Range.End;
      Text.erase(0, Length + 1);
    }
  }
  if (List >= 0)
    close(List);
  // If the system will not tell, any address may be shared.
  if (Size < 0 || Reached == 0)
    AllShared = {{0, UINT64_MAX}};
  Shared = RangeSet(std::move(AllShared));
  ReadOnly = RangeSet(std::move(AllReadOnly));
  KnownEnd = Size > 0 ? Reached : UINT64_MAX;
}

RangeSet Mappings::shared(const RangeSet &Ranges) {
  if (!ofFiles(Ranges.hull().End).overlaps(Ranges))
    return Shared & Ranges;
  // A private mapping shows what is written to the same file through a shared one.
  readUpTo(UINT64_MAX);
  RangeSet All = Shared;
  for (const File &Writable : WritableFiles)
    if (Writable.Inode != 0)
      All |= ofFiles(UINT64_MAX, Writable.Inode);
  return All & Ranges;
}

bool Mappings::isShared(std::uint64_t Address) {
  readUpTo(Address + 1);
  return Shared.overlaps(ByteRange{Address, Address + 1});
}

RangeSet Mappings::readOnly(const RangeSet &Ranges) {
  readUpTo(Ranges.hull().End);
  return ReadOnly & Ranges;
}

/// Devices are not compared, since some file systems give `stat` another than they show here.
RangeSet Mappings::ofFiles(std::uint64_t End, std::uint64_t Inode) {
  readUpTo(End);
  std::vector<ByteRange> Found;
  for (const File &Next : PrivateFiles)
    if (Inode == 0 || Next.Inode == Inode)
      Found.push_back(Next.Range);
  return Found.empty() ? RangeSet() : RangeSet(std::move(Found));
}

} // namespace parloop::runtime

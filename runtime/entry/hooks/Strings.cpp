// The hooks for library calls that use C strings.
#include "runtime/entry/hooks/Objects.h"

#include <cerrno>
#include <unistd.h>

namespace parloop::runtime {

static bool isReadablePage(std::uint64_t Address) {
  int Errno = errno;
  bool Readable = isReadable({Address, Address + 1});
  errno = Errno;
  return Readable;
}

/// Prepares bytes for reading until \p IsLast accepts one, and returns how many came before it.
static std::uint64_t prepareUntil(const char *Text, Site Where, auto IsLast) {
  constexpr std::uint64_t Step = 64;
  std::uint64_t Offset = 0;
  // printf accepts a null string, and with a precision, one that has no end.
  for (; Text; ++Offset) {
    const char *Next = Text + Offset;
    if (Offset % Step == 0)
      prepareForHost(rangeOf(Next, Step), Intent::Read, Where);
    if ((addressOf(Next) % HostPageSize == 0 && !isReadablePage(addressOf(Next))) ||
        IsLast(*static_cast<const volatile char *>(Next)))
      break;
  }
  return Offset;
}

/// Whether any of the text that begins here could be on the device alone.
static bool mayBeStale(const char *Text) {
  Residency *Data = residentData();
  return Data && Data->stale().hull().End > addressOf(Text);
}

std::uint64_t prepareText(const char *Text, Site Where, std::uint64_t Width) {
  return prepareUntil(Text, Where, [Width, Seen = 0U, IsZero = true](char Byte) mutable {
    IsZero &= Byte == 0;
    return (++Seen & (Width - 1)) == 0 && std::exchange(IsZero, true);
  });
}

void prepareTextUpTo(const char *Text, char Last, Site Where) {
  if (mayBeStale(Text))
    prepareUntil(Text, Where, [Last](char Byte) { return Byte == 0 || Byte == Last; });
}

/// A number may be one of many in a long text. None goes on after a space.
void prepareNumeral(const char *Text, Site Where) {
  if (mayBeStale(Text))
    prepareUntil(Text, Where, [HasBegun = false](char Byte) mutable {
      bool IsSpace = Byte == ' ' || (Byte >= '\t' && Byte <= '\r');
      HasBegun |= !IsSpace;
      return Byte == 0 || (IsSpace && HasBegun);
    });
}

void prepareTokens(char *Text, char **Saved, Site Where) {
  if (Saved) {
    prepareForHost(rangeOf(static_cast<void *>(Saved), sizeof *Saved), Intent::Write, Where);
    Text = Text ? Text : *Saved;
  }
  std::optional<ByteRange> Rest;
  if (Text || Saved)
    Rest = rangeOf(Text, prepareText(Text, Where) + 1);
  if (Residency *Data = launchedData(); Data && !Saved)
    Rest = Data->Known.Tokens = Rest ? Rest : Data->Known.Tokens;
  if (Rest)
    prepareForHost(*Rest, Intent::Write, Where);
  else if (launchedData())
    parloop_host_barrier(Where);
}

void prepareLine(char **Block, std::size_t *Size, Site Where) {
  if (!Block || !Size)
    return;
  prepareForHost(rangeOf(static_cast<void *>(Block), sizeof *Block), Intent::Write, Where);
  prepareForHost(rangeOf(Size, sizeof *Size), Intent::Write, Where);
  if (*Block)
    prepareForHost(rangeOf(*Block, *Size), Intent::Write, Where);
}

/// With `putenv`, the strings are the program's own.
void prepareEnvironment(Site Where) {
  for (char **Entry = environ; Entry && *Entry; ++Entry)
    if (mayBeStale(*Entry))
      prepareText(*Entry, Where);
}

} // namespace parloop::runtime

void parloop_host_string(const char *Text, parloop::abi::Site Where) noexcept {
  if (parloop::runtime::mayBeStale(Text))
    parloop::runtime::prepareText(Text, Where);
  parloop::runtime::countHook(Where, /*IsForShortCall=*/true);
}

// Lets a program print its progress, if the stream can run none of its code, and leads to none of
// its other threads.
#include "runtime/entry/hooks/Descriptors.h"
#include "runtime/entry/hooks/Hooks.h"

#include <cerrno>
#include <cstdio>

#ifdef __GLIBCXX__
#include <ext/stdio_sync_filebuf.h>
#include <fstream>
#include <typeinfo>
#endif

using namespace parloop;
using namespace parloop::runtime;

static bool isPrivate(int Descriptor, bool Reads) {
  Residency *Data = residentData();
  if (!Data || !Data->needsBarrier())
    return true;
  auto &Recent = Data->Known.PrivateDescriptors[Reads];
  std::optional<int> &Slot = Recent[Descriptor % Recent.size()];
  if (Slot != Descriptor && !mayLinkThreads(Descriptor, Reads))
    Slot = Descriptor;
  return Slot == Descriptor;
}

/// A stream over memory, or with the program's own functions, has no descriptor.
static bool isOrdinary(std::FILE *File, bool Reads, abi::Site Where) {
  int Errno = errno, Descriptor = File ? fileno_unlocked(File) : -1;
  bool Ordinary = Descriptor >= 0 && isPrivate(Descriptor, Reads);
  errno = Errno;
  // With setvbuf, the buffer is the program's.
  if (Ordinary)
    prepareForHost({addressOf(File->_IO_buf_base), addressOf(File->_IO_buf_end)}, Intent::Write,
                   Where);
  return Ordinary;
}

void parloop_host_file(void *File, std::uint64_t Reads, abi::Site Where) noexcept {
  if (!isOrdinary(static_cast<std::FILE *>(File), Reads, Where))
    parloop_host_barrier(Where);
}

#ifdef __GLIBCXX__

namespace {

struct FileBufferAccess : std::filebuf {
  /// The program may have given the stream a buffer of its own.
  static ByteRange storage(const std::filebuf &Buffer) {
    return rangeOf(Buffer.*&FileBufferAccess::_M_buf, Buffer.*&FileBufferAccess::_M_buf_size);
  }
  /// Null while it is closed.
  static std::FILE *file(std::filebuf &Buffer) {
    return (Buffer.*&FileBufferAccess::_M_file).file();
  }
};

} // namespace

/// The stream belongs to the program's copy of the library, so types are compared by name. A class
/// compiled without type information has none.
static std::string_view typeOf(const std::streambuf &Buffer) {
  const std::type_info *Type =
      (*reinterpret_cast<const std::type_info *const *const *>(&Buffer))[-1];
  return Type ? Type->name() : "";
}

/// A locale with any facet of the program's own has no name.
static bool isNamed(const std::locale &Locale) { return Locale.name() != "*"; }

static bool isOrdinary(std::ostream &Stream, abi::Site Where) {
  std::streambuf *Buffer = Stream.rdbuf();
  if (!Buffer || Stream.exceptions() != std::ios::goodbit || !isNamed(Stream._M_getloc()))
    return false;
  std::string_view Type = typeOf(*Buffer);
  if (Type == "N9__gnu_cxx18stdio_sync_filebufIcSt11char_traitsIcEEE")
    return isOrdinary(static_cast<__gnu_cxx::stdio_sync_filebuf<char> *>(Buffer)->file(), false,
                      Where);
  if (Type != "St13basic_filebufIcSt11char_traitsIcEE" &&
      Type != "N9__gnu_cxx13stdio_filebufIcSt11char_traitsIcEEE")
    return false;
  auto &Own = *static_cast<std::filebuf *>(Buffer);
  prepareForHost(FileBufferAccess::storage(Own), Intent::Write, Where);
  std::FILE *File = FileBufferAccess::file(Own);
  return isNamed(Buffer->getloc()) && (!File || isOrdinary(File, false, Where));
}

void parloop_host_ostream(void *First, abi::Site Where) noexcept {
  // Writing to a stream flushes the one that it is tied to.
  for (auto *Stream = static_cast<std::ostream *>(First); Stream; Stream = Stream->tie())
    if (!isOrdinary(*Stream, Where) || Stream->tie() == First)
      return parloop_host_barrier(Where);
}

#else

void parloop_host_ostream(void *, abi::Site Where) noexcept { parloop_host_barrier(Where); }

#endif

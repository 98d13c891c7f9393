// Lets a program use C++ streams, if they can run none of its code.
//
// The runtime's own C++ library lends its headers for libstdc++'s classes. The offsets for libc++
// are those of its stable ABI.
#include "runtime/entry/hooks/Objects.h"
#include "runtime/memory/Libraries.h"

#include <ext/stdio_sync_filebuf.h>
#include <fstream>
#include <typeinfo>

namespace parloop::runtime {

namespace {

/// The members of a `std::ios`.
struct StreamState {
  void *Buffer, *Tied;
  bool Throws;
};

/// The members of a buffer over a file.
struct FileState {
  std::FILE *File = nullptr; ///< Null while it is closed.
  /// The program may have given it a buffer of its own.
  std::array<ByteRange, 2> Storage = {};
  bool OnlyWrites = false;
};

namespace llvm_offsets {
constexpr std::ptrdiff_t Exceptions = 36, Buffer = 40, Locale = 48, Callbacks = 72, Tie = 136;
constexpr std::ptrdiff_t BufferLocale = 8, Derived = 64;
constexpr std::ptrdiff_t OuterSize = 96, Inner = 104, InnerSize = 112, File = 120;
} // namespace llvm_offsets

} // namespace

/// The object belongs to the program's copy of the library, so types are compared by name. A class
/// compiled without type information has none.
static std::string_view typeOf(const void *Object) {
  const auto *Type = fieldAt<const std::type_info *>(fieldAt<void *>(Object, 0), -8);
  return Type ? Type->name() : "";
}

namespace {

struct GnuBase : std::ios_base {
  static bool hasCallbacks(const std::ios_base &Base) { return Base.*&GnuBase::_M_callbacks; }
};

struct GnuBuffer : std::filebuf {
  static void *locale(std::streambuf &Buffer) { return &(Buffer.*&GnuBuffer::_M_buf_locale); }
  static FileState state(std::filebuf &Buffer) {
    return {(Buffer.*&GnuBuffer::_M_file).file(),
            {rangeOf(Buffer.*&GnuBuffer::_M_buf, Buffer.*&GnuBuffer::_M_buf_size)}};
  }
};

} // namespace

/// By CxxLibrary.
static const std::array GetClassicLocale = {findSymbol("_ZNSt6locale7classicEv"),
                                            findSymbol("_ZNSt3__16locale7classicEv")};

bool isPlainLocale(void *Locale, CxxLibrary Layout) {
  auto Classic =
      reinterpret_cast<void *const *(*)()>(GetClassicLocale[static_cast<unsigned>(Layout)]);
  // A locale with any facet of the program's own has no name.
  return (Classic && *Classic() == fieldAt<void *>(Locale, 0)) ||
         (Layout == CxxLibrary::Gnu && static_cast<std::locale *>(Locale)->name() != "*");
}

bool isPlainCtype(void *Ctype) {
  return typeOf(Ctype) == "St5ctypeIcE" || typeOf(Ctype) == "NSt3__15ctypeIcEE";
}

bool isPlainStreamBase(void *Base, CxxLibrary Layout) {
  if (Layout == CxxLibrary::Llvm)
    return fieldAt<std::size_t>(Base, llvm_offsets::Callbacks) == 0 &&
           isPlainLocale(static_cast<char *>(Base) + llvm_offsets::Locale, Layout);
  const auto &Own = *static_cast<std::ios_base *>(Base);
  return !GnuBase::hasCallbacks(Own) &&
         isPlainLocale(const_cast<std::locale *>(&Own._M_getloc()), Layout);
}

/// The `std::ios`, which is a virtual base of every stream.
static void *baseOf(void *Stream) {
  return static_cast<char *>(Stream) + fieldAt<std::ptrdiff_t>(fieldAt<void *>(Stream, 0), -24);
}

static StreamState stateOf(void *Base, CxxLibrary Layout) {
  if (Layout == CxxLibrary::Llvm)
    return {fieldAt<void *>(Base, llvm_offsets::Buffer), fieldAt<void *>(Base, llvm_offsets::Tie),
            fieldAt<unsigned>(Base, llvm_offsets::Exceptions) != 0};
  const auto &Own = *static_cast<std::ios *>(Base);
  return {Own.rdbuf(), Own.tie(), Own.exceptions() != std::ios::goodbit};
}

static std::optional<FileState> fileOf(void *Buffer, std::string_view Type) {
  using namespace llvm_offsets;
  if (Type == "N9__gnu_cxx18stdio_sync_filebufIcSt11char_traitsIcEEE")
    return FileState{static_cast<__gnu_cxx::stdio_sync_filebuf<char> *>(Buffer)->file()};
  if (Type == "St13basic_filebufIcSt11char_traitsIcEE" ||
      Type == "N9__gnu_cxx13stdio_filebufIcSt11char_traitsIcEEE")
    return GnuBuffer::state(*static_cast<std::filebuf *>(Buffer));
  if (bool Writes = Type == "NSt3__111__stdoutbufIcEE"; Writes || Type == "NSt3__110__stdinbufIcEE")
    return FileState{fieldAt<std::FILE *>(Buffer, Derived), {}, Writes};
  if (Type == "NSt3__113basic_filebufIcNS_11char_traitsIcEEEE")
    return FileState{
        fieldAt<std::FILE *>(Buffer, File),
        {rangeOf(fieldAt<char *>(Buffer, Derived), fieldAt<std::size_t>(Buffer, OuterSize)),
         rangeOf(fieldAt<char *>(Buffer, Inner), fieldAt<std::size_t>(Buffer, InnerSize))}};
  return std::nullopt;
}

/// Returns false if it is no `std::stringbuf`. A loop may read the characters through `view`.
static bool prepareStringBuffer(void *Buffer, std::string_view Type, Site Where) {
  if (Type == "NSt3__115basic_stringbufIcNS_11char_traitsIcEENS_9allocatorIcEEEE") {
    prepareString(static_cast<char *>(Buffer) + llvm_offsets::Derived, CxxLibrary::Llvm,
                  Intent::Write, Where);
    return true;
  }
  if (Type != "NSt7__cxx1115basic_stringbufIcSt11char_traitsIcESaIcEEE")
    return false;
  // With pubsetbuf, the areas for getting and putting are the program's, and not in the string.
  constexpr std::ptrdiff_t GetArea = 8, PutArea = 32, ToEnd = 16;
  for (std::ptrdiff_t Area : {GetArea, PutArea})
    prepareForHost(
        {fieldAt<std::uint64_t>(Buffer, Area), fieldAt<std::uint64_t>(Buffer, Area + ToEnd)},
        Intent::Write, Where);
  return true;
}

bool prepareBuffer(void *Buffer, bool Reads, Site Where) {
  std::string_view Type = typeOf(Buffer);
  if (prepareStringBuffer(Buffer, Type, Where))
    return isCxxRuntimeIntact();
  std::optional<FileState> Own = fileOf(Buffer, Type);
  if (!Own)
    return false;
  for (ByteRange Storage : Own->Storage)
    prepareForHost(Storage, Intent::Write, Where);
  if (Own->File)
    prepareFile(Own->File, Reads && !Own->OnlyWrites, Where);
  return Type.starts_with("NSt3__1")
             ? isPlainLocale(static_cast<char *>(Buffer) + llvm_offsets::BufferLocale,
                             CxxLibrary::Llvm)
             : isPlainLocale(GnuBuffer::locale(*static_cast<std::streambuf *>(Buffer)),
                             CxxLibrary::Gnu);
}

void noteBufferFilled(void *Buffer, Site Where) {
  prepareStringBuffer(Buffer, typeOf(Buffer), Where);
}

void prepareStream(void *Stream, CxxLibrary Layout, bool Reads, Site Where) {
  // Using a stream flushes the one that it is tied to.
  constexpr unsigned MostTies = 8;
  for (unsigned Ties = 0; Stream; ++Ties) {
    void *Base = baseOf(Stream);
    StreamState State = stateOf(Base, Layout);
    if (Ties == MostTies || !isPlainStreamBase(Base, Layout) ||
        (State.Throws && !isCxxRuntimeIntact()) ||
        (State.Buffer && !prepareBuffer(State.Buffer, Reads && Ties == 0, Where)))
      return barrier(Where, because::ProgramsCode);
    Stream = State.Tied;
  }
}

void noteStreamFilled(void *Stream, CxxLibrary Layout, Site Where) {
  if (void *Buffer = stateOf(baseOf(Stream), Layout).Buffer)
    noteBufferFilled(Buffer, Where);
}

/// In both libraries a reference to the stream follows a flag.
void prepareSentry(void *Sentry, CxxLibrary Layout, Site Where) {
  prepareStream(fieldAt<void *>(Sentry, sizeof(void *)), Layout, /*Reads=*/false, Where);
}

} // namespace parloop::runtime

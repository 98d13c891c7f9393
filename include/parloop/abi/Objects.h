// What checked host code tells the runtime around a library call, when the compiler cannot name the
// bytes that the call uses. The rules of Coherence.h apply.
#ifndef PARLOOP_ABI_OBJECTS_H
#define PARLOOP_ABI_OBJECTS_H

#include "parloop/abi/Coherence.h"

namespace parloop::abi {

/// What a call uses, given by a pointer P and a number or second pointer Q. If the call may run the
/// program's code, or be how it synchronises with another thread, the hook is a barrier.
enum class Object : std::uint8_t {
  CFunction,  ///< P is the callee. It and the allocator must be the system's own.
  CxxRuntime, ///< So must `operator new`, and what runs when it fails or nothing catches.
  System,     ///< It may wait, or open or close files.
  Lock,       ///< P is a lock, or a volatile or atomic variable; null for a fence.
  Polled,     ///< After such a variable has been read. Q is its value, plus its size times 2^32.

  Numeral,      ///< P is text that begins with a number.
  TextUpTo,     ///< P is read as far as the character Q.
  TextCopy,     ///< The text Q is copied to P.
  TextAppended, ///< The text Q is copied to the end of P.
  Tokens,       ///< For `strtok`, or with the saved pointer Q, for `strtok_r`.
  Line,         ///< For `getline`: P and Q point to a block and its size.
  NewText,      ///< After the library has written the text P.
  Environment,
  ReadRange,    ///< From P up to Q.
  WrittenRange, ///< Likewise.

  InFile,        ///< P is a FILE.
  OutFile,       ///< Likewise.
  InDescriptor,  ///< Q is a file descriptor.
  OutDescriptor, ///< Likewise.
  ChangedPages,  ///< Q bytes of mappings at P.
  DeadPages,     ///< Likewise, when they are unmapped or have just been mapped.

  ReadString, ///< P is a `std::string`.
  ChangedString,
  DeadString,
  TreeNext, ///< P is a node of libstdc++'s `std::map` or `std::set`.
  TreePrevious,
  TreeParent, ///< It is about to get a child. Q is the tree's header.
  TreeErased, ///< Q is the header.
  ListLink,   ///< P is a node of libstdc++'s `std::list`, which changes with its neighbours.
  WholeList,

  InStream, ///< P is a `std::istream`.
  OutStream,
  FilledStream, ///< After a call that may have enlarged a string stream.
  Sentry,       ///< P is a `std::ostream::sentry`.
  StreamBase,   ///< P is a `std::ios_base` that is being destroyed.
  Locale,       ///< Likewise, for a `std::locale`.
  Buffer,       ///< P is a `std::streambuf`.
  FilledBuffer, ///< After a call of its function Q, which is null unless it is virtual.
  /// Before a call of the virtual function Q of P, which may be a `std::streambuf` or a
  /// `std::ctype`. If it is the library's own, parloop_host_callee is no barrier for it.
  VirtualOfBuffer,
  VirtualOfCtype,
};

/// The C++ library whose layout an object has.
enum class CxxLibrary : std::uint8_t { Gnu, Llvm };

enum class FormatKind : std::uint8_t { Print, Scan };

} // namespace parloop::abi

// NOLINTBEGIN(readability-identifier-naming): C symbols.
#pragma GCC visibility push(default)
extern "C" {

/// \p Kind is an Object, and \p Library a CxxLibrary.
void parloop_host_object(void *P, std::uint64_t Q, std::uint64_t Kind, std::uint64_t Library,
                         parloop::abi::Site Where) noexcept;

/// Before `vprintf`, `vscanf` and their kin. \p Kind is a FormatKind, and \p Arguments points to
/// the `va_list`. \p Text is what is scanned, or what `sprintf` prints to; otherwise it is null.
void parloop_host_format(char *Text, const char *Format, void *Arguments, std::uint64_t Kind,
                         parloop::abi::Site Where) noexcept;
/// Likewise, before `printf` and `scanf`.
void parloop_host_variadic(char *Text, std::uint64_t Kind, parloop::abi::Site Where,
                           const char *Format, ...) noexcept;

/// Returns what to give `qsort` or `bsearch` in place of \p Function.
void *parloop_host_comparator(void *Function, parloop::abi::Site Where) noexcept;
/// Returns what to call in place of \p Function, with which libc++ lets go of the \p Counts of a
/// `std::shared_ptr`.
void *parloop_host_release(void *Function, void *Counts, parloop::abi::Site Where) noexcept;
}
#pragma GCC visibility pop
// NOLINTEND(readability-identifier-naming)

#endif

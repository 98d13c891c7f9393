// The library functions whose effects on the program's memory are known.
#ifndef PARLOOP_COMPILER_COHERENCE_LIBRARYTABLE_H
#define PARLOOP_COMPILER_COHERENCE_LIBRARYTABLE_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"

#include <array>

namespace parloop::coherence {

/// What a function does beside using its arguments.
enum class CallKind : std::uint8_t {
  Plain,
  Maths,   ///< Likewise. Each name also has forms that end in f and l.
  Guarded, ///< It may allocate or throw, or the program may have a function of that name.
  System,  ///< Likewise, and it may wait, or be noticed by other threads and processes.
  Virtual, ///< Its names are slots of a virtual table.
  Clock,
  Random, ///< It uses the state of `rand`.
  Allocate,
  New,
  Free,
};

/// What a function does with one argument, as LLVM passes it: the address of a result that is
/// returned in memory comes first, and then `this`. Most are explained at abi::Object.
enum class Role : std::uint8_t {
  End,

  // These take no argument.
  Stdin,
  Stdout,
  Stderr,
  Environment,
  ReturnsText,
  ReturnsStruct, ///< In the library's own memory.
  ReturnsPages,

  // These are numbers.
  Numbers, ///< As many as there are.
  Number,
  Size,
  Count, ///< Of such sizes.
  Character,
  InDescriptor,
  OutDescriptor,

  // The rest are pointers.
  Pointer,  ///< It is not followed, or leads only to what no loop can use.
  Address,  ///< Likewise, for a pointer to characters.
  Second,   ///< Another role uses it as its Q.
  In,       ///< Reads up to 32 bytes.
  Out,      ///< May read and write as many.
  LargeOut, ///< Up to 256 bytes.
  Reads,    ///< As many bytes as the Size and Count say.
  Writes,
  ReadRange,
  WrittenRange,
  Block, ///< Of the heap.
  Lock,
  Comparator,
  SharedCounts,

  Text, ///< Reads up to a zero byte.
  Numeral,
  TextUpTo,
  TextCopy,
  TextAppended,
  Tokens,
  Line,
  Prints, ///< A format, which its arguments or a List follow.
  Scans,
  Formatted, ///< The text that a format prints to or scans.
  List,      ///< A `va_list`.

  InFile,
  OutFile,
  ChangedPages,
  DeadPages,

  ReadString,
  ChangedString,
  NewString,
  DeadString,
  TreeNext,
  TreePrevious,
  TreeParent,
  TreeErased,
  ListLink,
  WholeList,

  InStream,
  OutStream,
  NewStream,
  DeadStream,
  Manipulator, ///< A function that must itself be in the table.
  Sentry,
  StreamBase,
  Locale,
  Buffer,
  DeadBuffer,
  VirtualOfBuffer,
  VirtualOfCtype,
};

struct LibraryRow {
  CallKind Kind;
  std::array<Role, 9> Roles;
  /// ISO C lets a program use a name that is marked `~` for a function of its own. The C library's
  /// can be told apart because it is declared not to throw.
  llvm::StringLiteral Names;
  /// For C++, the classes that have those functions, as CxxName spells them.
  llvm::StringLiteral Scopes = "C";
};

/// The first row that fits a call describes it.
llvm::ArrayRef<LibraryRow> libraryTable();

} // namespace parloop::coherence

#endif

// What the standards promise of their libraries, whose compiled parts cannot be followed: that a
// function touches only what its arguments lead to, and changes nothing through a `const` one.
#ifndef PARLOOP_COMPILER_FRONTEND_HOST_LIBRARY_H
#define PARLOOP_COMPILER_FRONTEND_HOST_LIBRARY_H

#include "compiler/frontend/host/Places.h"

#include "clang/AST/DeclCXX.h"
#include "llvm/ADT/SetVector.h"

namespace parloop::host {

enum class LibraryType : uint8_t {
  None,     ///< Not a class of the library.
  Sequence, ///< Owns elements that have positions.
  Owner,    ///< Owns all that it leads to, in some other way.
  View,     ///< Leads to elements that it does not own: an iterator, a span or a shared pointer.
  Bit,      ///< Stands for one bit of a word.
  Stream,
  Synchronizer, ///< An atomic, a mutex or a lock.
  Other,
};

LibraryType libraryTypeOf(QualType T);
bool isLibrary(const clang::Decl *D);
/// \p Names are as for isOneOf.
bool isLibraryClass(QualType T, llvm::StringRef Names);
inline bool isPointerLike(QualType T) {
  return T->isPointerType() || libraryTypeOf(T) == LibraryType::View ||
         libraryTypeOf(T) == LibraryType::Bit;
}
/// What a pointer, an array, a view or a container has elements of; null if that is unknown.
QualType elementTypeOf(QualType T);
llvm::SmallVector<QualType> typeArgumentsOf(QualType T);
/// The default constructor of a library's class, if the file has its code.
clang::CXXConstructorDecl *emptyConstructorOf(QualType T);
/// Whether no object of this type shares memory with another.
bool isSelfContained(QualType T);
/// An iterator that works its elements out, and may call the program's functions to do so.
bool isAdaptor(QualType T);
/// Whether a container keeps a comparison that has a state, which a new one would lack.
bool hasOwnOrder(QualType T);
/// Whether the file defines the functions that the libraries allocate with.
bool replacesAllocator(clang::ASTContext &Ctx);
/// Whether it begins with the addresses of its first element and, if \p WithEnd, of its end.
bool startsWithPointer(QualType T, bool WithEnd);

/// Whether \p Name is one of the \p Words, which are separated by spaces.
bool isOneOf(llvm::StringRef Name, llvm::StringRef Words);
/// A method that only gives access to the object, as it would to a `const` one.
bool isAccessor(const clang::CXXMethodDecl *Method);
/// For other reasons than a lack of memory.
bool mayThrow(const clang::FunctionDecl *Callee, llvm::StringRef Name);

/// Which of an algorithm's ranges it writes.
enum class Writes : uint8_t { None, Last, All };
Writes writesOfAlgorithm(llvm::StringRef Name);

/// How many iterators it takes, if they all lie in one range that the first and the last bound.
/// Otherwise 0.
size_t iteratorsOfOneRange(const clang::FunctionDecl *Callee);

/// Whether a format of `printf` neither writes a count nor reads `errno`.
bool onlyPrints(llvm::StringRef Format);

/// How a function of the C library uses the memory that its arguments point to.
enum class CFunction : uint8_t {
  Unknown,
  Reads,
  SetsScalars, ///< As `frexp` does, and reads the `const` ones.
  SetsText,    ///< Gives its first a new string.
  SetsBytes,   ///< Writes as many bytes of its first as its last argument says.
  Changes,     ///< Any that is not `const`.
  Allocates,
  Prints,
  HasState,
};
CFunction classifyFunction(const clang::FunctionDecl *Callee, llvm::StringRef Name);

/// Finds the program's own functions that one of the library's may call: operators, constructors
/// and lambdas. Those of the C library that have a state count too.
class Callbacks {
public:
  using List = llvm::SetVector<const clang::FunctionDecl *>;
  const List &of(const clang::FunctionDecl *Callee);

private:
  const List &calleesOf(const clang::FunctionDecl *Caller);

  std::map<const clang::FunctionDecl *, List> Direct, Reached;
};

} // namespace parloop::host

#endif

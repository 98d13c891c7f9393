#ifndef PARLOOP_COMPILER_COHERENCE_LIBRARYUSE_H
#define PARLOOP_COMPILER_COHERENCE_LIBRARYUSE_H

#include "parloop/abi/Objects.h"

#include "llvm/ADT/SmallVector.h"
#include "llvm/IR/Value.h"

namespace parloop::coherence {

/// The arguments of one call of parloop_host_object. Null stands for zero.
struct ObjectUse {
  abi::Object Kind;
  llvm::Value *P = nullptr, *Q = nullptr;
  /// If set, Q ends a range that begins here, and P begins one of the same length.
  llvm::Value *Begin = nullptr;
};

/// What a library call uses that only the runtime can find; see abi/Objects.h.
struct LibraryUse {
  struct FormatUse {
    abi::FormatKind Kind;
    llvm::Value *Format, *Text;
    llvm::Value *List; ///< Null if the call is variadic.
  };

  bool empty() const {
    return Before.empty() && After.empty() && !Format && !StandardFile && !Comparator &&
           !SharedCounts && WrittenResult == 0;
  }
  /// Whether it does no more than write to a file or a stream.
  bool onlyPrints() const {
    using enum abi::Object;
    return !Format && !Comparator && !SharedCounts &&
           (!StandardFile || llvm::StringRef(StandardFile) != "stdin") &&
           llvm::all_of(Before, [](auto &U) { return U.Kind == OutFile || U.Kind == OutStream; });
  }

  llvm::SmallVector<ObjectUse, 0> Before, After;
  std::optional<FormatUse> Format;
  /// The name of the variable that holds a FILE which it uses.
  const char *StandardFile = nullptr;
  llvm::Value *Comparator = nullptr, *SharedCounts = nullptr;
  /// How many bytes it has written where its result points.
  unsigned WrittenResult = 0;
  abi::CxxLibrary Layout = abi::CxxLibrary::Gnu;
  bool MayThrow = false;
};

} // namespace parloop::coherence

#endif

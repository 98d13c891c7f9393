// Spells the symbols of libstdc++ and libc++ alike, so that one table serves both.
#ifndef PARLOOP_COMPILER_COHERENCE_CXXNAMES_H
#define PARLOOP_COMPILER_COHERENCE_CXXNAMES_H

#include "parloop/abi/Objects.h"

#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"

#include <optional>
#include <string>

namespace parloop::coherence {

/// A function of the standard library. `std::` and inline namespaces are left out, and templates
/// over `char` have their usual short names: `std::__1::basic_string<char, ...>` is `string`.
struct CxxName {
  /// Its class, or `std`.
  std::string Scope;
  /// Without template arguments, and with `_` for a space. Constructors are `construct`, and
  /// destructors `destroy`.
  std::string Name;
  /// The types of the parameters that are passed as pointers, but for `this`.
  llvm::SmallVector<std::string, 2> Pointers;
  abi::CxxLibrary Library;
};

/// Empty for any other symbol, and for one whose parameters hide pointers or have another layout.
const std::optional<CxxName> &cxxNameOf(llvm::StringRef Symbol);

} // namespace parloop::coherence

#endif

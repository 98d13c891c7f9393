// What the plugin and the linker's wrapper tell each other.
//
// An object file records how to compile it again, but none of its source. At the link, a file whose
// loops call other files is compiled again, and reads those from their sources. If it needs the
// address of something in one of them, that file is compiled again too, to export it.
#ifndef PARLOOP_COMPILER_LINK_UNIT_H
#define PARLOOP_COMPILER_LINK_UNIT_H

#include "compiler/Config.h"
#include "parloop/abi/Encoding.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/xxhash.h"

namespace parloop::link {

/// It holds an encoded Unit, and linkers drop it.
inline constexpr llvm::StringLiteral UnitSection = ".parloop.unit";
/// Stands for a prefix of paths that the user has mapped away, for reproducible objects.
inline constexpr llvm::StringLiteral RootMarker = "\1";
/// The plugin's argument that names the file with a Job.
inline constexpr llvm::StringLiteral JobOption = "link-job=";

/// A loop that calls what its file does not define.
struct WaitingLoop {
  uint32_t Index = 0; ///< Among the file's marked loops.
  /// The symbols of those functions, and for indirect calls, what Unit::Offers would list.
  std::vector<std::string> Wanted;
  /// Why it is sequential without them, as `FILE:LINE: warning: ...`. Empty if it is not.
  std::string Warning;

  void fields(auto &&Visit) { Visit(Index, Wanted, Warning); }
};

/// One compiled file.
struct Unit {
  std::string Directory, Source;
  std::vector<std::string> Arguments; ///< For `clang -cc1`, less the plugin and all outputs.
  uint64_t Digest = 0;                ///< Of all that it has read.
  uint64_t SourceDigest = 0; ///< Of the text of Source, by which to know it in another folder.
  /// What indirect calls may reach in it: the virtual tables of its classes and of their bases, and
  /// the signatureOf each function whose address it takes.
  std::vector<std::string> Offers;
  std::vector<WaitingLoop> Loops;

  void replaceInPaths(llvm::StringRef From, llvm::StringRef To) {
    auto Replace = [&](std::string &Text) {
      Text = llvm::join(llvm::to_vector(llvm::split(Text, From)), To);
    };
    Replace(Directory);
    Replace(Source);
    llvm::for_each(Arguments, Replace);
  }
  void fields(auto &&Visit) {
    Visit(Directory, Source, Arguments, Digest, SourceDigest, Offers, Loops);
  }
};

/// A value that one file's loop needs and only another file can name.
struct Export {
  enum class Kind : uint8_t {
    Address,       ///< Of a variable or a function.
    Constant,      ///< Likewise, where the variable may have no storage and a copy will do.
    Tables,        ///< The address of a class's virtual tables.
    IsInitialized, ///< Of a function-local static.
    Result,        ///< Of a function that takes nothing.
  };

  uint32_t Owner = 0; ///< In Job::Units.
  Kind Is = Kind::Address;
  /// The declaration's place in a walk of the file, and its location as a check.
  uint32_t Ordinal = 0;
  uint64_t Location = 0;

  /// Of the function that returns the value.
  std::string symbol() const {
    return "parloop.export." + llvm::utostr(Owner) + "." + llvm::utostr(Ordinal) + "." +
           llvm::utostr(static_cast<unsigned>(Is));
  }
  void fields(auto &&Visit) { Visit(Owner, Is, Ordinal, Location); }
  auto operator<=>(const Export &) const = default;
};

struct Definition {
  std::string Symbol;
  uint32_t Owner = 0;

  void fields(auto &&Visit) { Visit(Symbol, Owner); }
};

/// One file's compilation at the link.
struct Job {
  std::vector<Unit> Units;             ///< All that the link uses.
  std::vector<Definition> Definitions; ///< The functions that it surely takes from those, sorted.
  bool IsShared = false; ///< The output is a library, whose symbols a program may override.
  uint32_t Own = 0;
  std::vector<Export> Exports;
  std::string ImportsPath; ///< Where to write the Exports that this file needs of others.

  void fields(auto &&Visit) { Visit(Units, Definitions, IsShared, Own, Exports, ImportsPath); }
};

inline llvm::Error writeFile(llvm::StringRef Path, llvm::StringRef Bytes) {
  return llvm::writeToOutput(Path, [Bytes](llvm::raw_ostream &Out) {
    Out << Bytes;
    return llvm::Error::success();
  });
}

inline std::string headerFor(llvm::StringRef Body) {
  return std::string(config::Version) + " " + llvm::utostr(abi::Version) + " " +
         llvm::utohexstr(llvm::xxh3_64bits(Body)) + "\n";
}

std::string encode(auto &Value) {
  abi::Encoder Encode;
  Encode(Value);
  return headerFor(Encode.bytes()) + Encode.bytes();
}

/// Empty if the bytes are from another version, or damaged, or several records that `ld -r` has
/// joined.
template <typename T> std::optional<T> decode(llvm::StringRef Bytes) {
  llvm::StringRef Body = Bytes.split('\n').second;
  if (!Bytes.starts_with(headerFor(Body)))
    return std::nullopt;
  T Value;
  abi::Decoder(Body.begin())(Value);
  return Value;
}

} // namespace parloop::link

#endif

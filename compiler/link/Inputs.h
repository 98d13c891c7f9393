#ifndef PARLOOP_COMPILER_LINK_INPUTS_H
#define PARLOOP_COMPILER_LINK_INPUTS_H

#include "compiler/link/Unit.h"

#include "llvm/ADT/StringSet.h"
#include "llvm/Object/Archive.h"

#include <deque>

namespace parloop::link {

/// A file that the linker's command names.
struct Input {
  /// An object, a member of an archive, or a shared library.
  struct Member {
    llvm::MemoryBufferRef Bytes;
    std::optional<Unit> Record;
  };

  std::string Path;
  /// The arguments that name it, each as its position and its number of words. There are none if
  /// only a linker script does.
  std::vector<std::pair<size_t, size_t>> Mentions;
  bool IsShared = false, IsWhole = false;
  /// An archive, or an object after `--start-lib`: the linker takes only what it needs.
  bool IsSearched = false;
  /// An earlier library has not been found here, and may define anything.
  bool FollowsUnknown = false;
  std::unique_ptr<llvm::MemoryBuffer> Buffer;
  std::unique_ptr<llvm::object::Archive> Archive;
  std::vector<Member> Members;
};

/// What the command of a GNU-style linker says.
struct Command {
  explicit Command(llvm::ArrayRef<std::string> Arguments);

  std::deque<Input> Inputs; ///< In the order of their first mention.
  std::string Output = "a.out";
  bool IsShared = false;
  /// The symbols that options such as `--wrap` bind to something else.
  llvm::StringSet<> Redirected;
  /// The symbols that options such as `-u` ask for.
  std::vector<std::string> Roots;
  /// The arguments that ask for a list of the inputs, as in Input::Mentions.
  std::optional<std::pair<size_t, size_t>> DependencyFile;

private:
  void add(llvm::StringRef Path, std::optional<std::pair<size_t, size_t>> Mention);
  void addLibrary(llvm::StringRef Name, std::optional<std::pair<size_t, size_t>> Mention);
  void addScript(llvm::StringRef Text);
  std::string findLibrary(llvm::StringRef Name) const;

  std::vector<std::string> SearchPath;
  llvm::StringMap<Input *> ByPath;
  bool IsStatic = false, IsWhole = false, IsLibrary = false, HasUnknown = false;
};

/// A member that the link uses, and that parloop has compiled.
struct LinkedUnit {
  Input *File;
  Input::Member *Member;
};

struct Resolution {
  std::vector<LinkedUnit> Units;
  /// Sorted. A symbol is left out if linkers could differ on it.
  std::vector<Definition> Definitions;
};

/// Works out which members the linker will take, and which of them defines each function.
Resolution resolveSymbols(Command &Link);

} // namespace parloop::link

#endif

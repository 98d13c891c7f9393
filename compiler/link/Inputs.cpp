#include "compiler/link/Inputs.h"

#include "compiler/link/Module.h"

#include "llvm/BinaryFormat/Magic.h"
#include "llvm/Support/FileSystem.h"

using namespace llvm;

namespace parloop::link {

/// The options whose next word may name a file that is no input.
static constexpr StringLiteral OtherFileOptions[] = {"dynamic-linker",
                                                     "plugin",
                                                     "soname",
                                                     "h",
                                                     "Map",
                                                     "just-symbols",
                                                     "R",
                                                     "dynamic-list",
                                                     "out-implib",
                                                     "version-script",
                                                     "rpath",
                                                     "F",
                                                     "z",
                                                     "m"};

namespace {

/// Reads options in all their spellings: `-L x`, `-Lx`, `--wrap x` and `--wrap=x`.
struct OptionReader {
  std::optional<StringRef> valueOf(std::initializer_list<StringRef> Names) {
    StringRef Option = StringRef(Arguments[Position]).ltrim('-');
    for (StringRef Name : Names) {
      StringRef Rest = Option;
      if (!Rest.consume_front(Name))
        continue;
      if (Rest.empty() && Position + 1 < Arguments.size())
        return Arguments[++Position];
      if (Rest.consume_front("=") || (is_contained({"l", "L", "T"}, Name) && !isLong()))
        return Rest;
    }
    return std::nullopt;
  }

  bool isLong() const { return Arguments[Position].starts_with("--"); }

  ArrayRef<std::string> Arguments;
  size_t Position = 0;
};

} // namespace

Command::Command(ArrayRef<std::string> Arguments) {
  // Each `-L` applies to all libraries, wherever it stands.
  for (OptionReader Next{Arguments}; Next.Position < Arguments.size(); ++Next.Position)
    if (Arguments[Next.Position].starts_with('-'))
      if (std::optional<StringRef> Folder = Next.valueOf({"L", "library-path"}))
        SearchPath.emplace_back(*Folder);
  // GNU ld also looks in these, which compilers do not name.
  append_range(SearchPath, std::array{"/usr/local/lib64", "/usr/local/lib"});

  std::vector<std::pair<bool, bool>> States;
  for (OptionReader Next{Arguments}; Next.Position < Arguments.size(); ++Next.Position) {
    size_t First = Next.Position;
    auto Words = [&] { return std::pair(First, Next.Position + 1 - First); };
    StringRef Option = StringRef(Arguments[First]).ltrim('-');
    if (!Arguments[First].starts_with('-')) {
      add(Arguments[First], Words());
    } else if (is_contained({"Bstatic", "static", "dn", "non_shared"}, Option)) {
      IsStatic = true;
    } else if (is_contained({"Bdynamic", "dy", "call_shared"}, Option)) {
      IsStatic = false;
    } else if (Option == "whole-archive" || Option == "no-whole-archive") {
      IsWhole = Option == "whole-archive";
    } else if (Option == "start-lib" || Option == "end-lib") {
      IsLibrary = Option == "start-lib";
    } else if (Option == "shared" || Option == "Bshareable") {
      IsShared = true;
    } else if (Option == "push-state") {
      States.emplace_back(IsStatic, IsWhole);
    } else if (Option == "pop-state" && !States.empty()) {
      std::tie(IsStatic, IsWhole) = States.back();
      States.pop_back();
    } else if (is_contained(OtherFileOptions, Option)) {
      ++Next.Position;
    } else if (std::optional<StringRef> Path = Next.valueOf({"o", "output"})) {
      Output = *Path;
    } else if (std::optional<StringRef> Symbol = Next.valueOf({"wrap", "defsym"})) {
      Redirected.insert(Symbol->split('=').first.trim());
    } else if (std::optional<StringRef> Root = Next.valueOf({"u", "undefined", "e", "entry"})) {
      Roots.emplace_back(*Root);
    } else if (Next.valueOf({"dependency-file"})) {
      DependencyFile = Words();
    } else if (std::optional<StringRef> Script = Next.valueOf({"T", "script"})) {
      add(*Script, std::nullopt);
    } else if (std::optional<StringRef> Name = Next.valueOf({"library", "l"})) {
      addLibrary(*Name, Words());
    }
  }
}

std::string Command::findLibrary(StringRef Name) const {
  std::vector<std::string> Files = {("lib" + Name + ".a").str()};
  if (Name.consume_front(":"))
    Files = {Name.str()};
  else if (!IsStatic)
    Files.insert(Files.begin(), ("lib" + Name + ".so").str());
  for (const std::string &Folder : SearchPath)
    for (const std::string &File : Files)
      if (std::string Path = Folder + "/" + File; sys::fs::exists(Path))
        return Path;
  return "";
}

void Command::addLibrary(StringRef Name, std::optional<std::pair<size_t, size_t>> Mention) {
  std::string Path = findLibrary(Name);
  HasUnknown |= Path.empty();
  add(Path, Mention);
}

/// Takes the next word or mark of punctuation from a linker script.
static StringRef nextToken(StringRef &Text) {
  while ((Text = Text.ltrim()).consume_front("/*"))
    Text = Text.split("*/").second;
  StringRef Token = Text.take_front(std::max<size_t>(1, Text.find_first_of(" \t\r\n(){},;=")));
  if (Text.consume_front("\""))
    std::tie(Token, Text) = Text.split('"');
  else
    Text = Text.drop_front(Token.size());
  return Token;
}

/// A library such as libm.so is a script that lists the real ones. A script may also bind symbols.
void Command::addScript(StringRef Text) {
  StringRef Previous, Keyword;
  for (unsigned Depth = 0; !Text.empty();) {
    StringRef Token = nextToken(Text);
    if (Token == "(") {
      if (Depth++ == 0)
        Keyword = Previous;
    } else if (Token == ")") {
      Depth -= Depth != 0;
    } else if (Token == "=") {
      Redirected.insert(Previous);
    } else if (Previous == "INCLUDE") {
      add(Token, std::nullopt);
    } else if (Depth != 0 && Keyword == "SEARCH_DIR") {
      SearchPath.emplace_back(Token.ltrim('='));
    } else if (Depth != 0 && (Keyword == "INPUT" || Keyword == "GROUP") && Token != "," &&
               Token != "AS_NEEDED") {
      if (sys::fs::exists(Token))
        add(Token, std::nullopt);
      else
        addLibrary(Token.starts_with("-l") ? Token.drop_front(2).str() : ":" + Token.str(),
                   std::nullopt);
    }
    Previous = Token;
  }
}

void Command::add(StringRef Path, std::optional<std::pair<size_t, size_t>> Mention) {
  SmallString<128> Real;
  if (!sys::fs::is_regular_file(Path) || sys::fs::real_path(Path, Real))
    return;
  Input *&Known = ByPath[Real];
  bool IsNew = !Known;
  if (IsNew)
    Known = &Inputs.emplace_back();
  Input &File = *Known;
  File.IsWhole |= IsWhole;
  if (Mention)
    File.Mentions.push_back(*Mention);
  if (!IsNew)
    return;
  File.Path = Real.str();
  auto Opened = MemoryBuffer::getFile(Path, /*IsText=*/false, /*RequiresNullTerminator=*/false);
  if (!Opened)
    return;
  File.Buffer = std::move(*Opened);
  MemoryBufferRef Bytes = *File.Buffer;
  file_magic Kind = identify_magic(Bytes.getBuffer());
  File.IsShared = Kind == file_magic::elf_shared_object;
  File.IsSearched = Kind == file_magic::archive || (IsLibrary && !File.IsShared);
  File.FollowsUnknown = HasUnknown;
  // It may also be data, for `-b binary`.
  if (Kind == file_magic::unknown && !Bytes.getBuffer().contains('\0'))
    return addScript(Bytes.getBuffer());
  if (Kind != file_magic::archive)
    return File.Members.push_back({Bytes, File.IsShared ? std::nullopt : readUnit(Bytes)});

  File.Archive = expectedToOptional(object::Archive::create(Bytes)).value_or(nullptr);
  if (!File.Archive)
    return;
  Error Fault = Error::success();
  for (const object::Archive::Child &Child : File.Archive->children(Fault)) {
    MemoryBufferRef Own =
        expectedToOptional(Child.getMemoryBufferRef()).value_or(MemoryBufferRef());
    File.Members.push_back({Own, readUnit(Own)});
  }
  consumeError(std::move(Fault));
}

} // namespace parloop::link

#include "compiler/link/Inputs.h"

#include "compiler/link/Module.h"

#include "llvm/BinaryFormat/Magic.h"
#include "llvm/Support/FileSystem.h"

using namespace llvm;

namespace parloop::link {

/// The options whose next word may name a file that is no input.
static constexpr StringLiteral OtherFileOptions[] = {
    "dynamic-linker", "plugin", "soname",       "h",          "Map",           "just-symbols", "R",
    "T",              "script", "dynamic-list", "out-implib", "version-script", "rpath",       "F"};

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
      if (Rest.consume_front("=") || ((Name == "l" || Name == "L") && !isLong()))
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
    } else if (std::optional<StringRef> Name = Next.valueOf({"library", "l"})) {
      add(findLibrary(*Name), Words());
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

/// A library such as libm.so is a script that lists the real ones.
void Command::addScript(StringRef Text) {
  SmallVector<StringRef> Words;
  SplitString(Text, Words, " \t\r\n(),\"");
  for (StringRef Word : Words)
    add(Word.starts_with("-l")  ? findLibrary(Word.drop_front(2))
        : sys::fs::exists(Word) ? Word.str()
                                : findLibrary((":" + Word).str()),
        std::nullopt);
}

void Command::add(StringRef Path, std::optional<std::pair<size_t, size_t>> Mention) {
  SmallString<128> Real;
  if (!sys::fs::is_regular_file(Path) || sys::fs::real_path(Path, Real))
    return;
  auto Known = find_if(Inputs, [&](const Input &File) { return File.Path == Real; });
  bool IsNew = Known == Inputs.end();
  Input &File = IsNew ? Inputs.emplace_back() : *Known;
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
  if (Kind == file_magic::unknown)
    return addScript(Bytes.getBuffer());
  if (Kind != file_magic::archive)
    return File.Members.push_back({Bytes, File.IsShared ? std::nullopt : readUnit(Bytes)});

  File.Archive = expectedToOptional(object::Archive::create(Bytes)).value_or(nullptr);
  if (!File.Archive)
    return;
  Error Fault = Error::success();
  for (const object::Archive::Child &Child : File.Archive->children(Fault)) {
    MemoryBufferRef Own = expectedToOptional(Child.getMemoryBufferRef()).value_or(MemoryBufferRef());
    File.Members.push_back({Own, readUnit(Own)});
  }
  consumeError(std::move(Fault));
}

} // namespace parloop::link

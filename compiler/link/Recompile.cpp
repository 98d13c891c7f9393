#include "compiler/link/Recompile.h"

#include "compiler/link/Module.h"

#include "llvm/Object/ArchiveWriter.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/Threading.h"

#include <map>
#include <set>

using namespace llvm;

namespace parloop::link {

static SmallString<128> sourceOf(const Unit &Record) {
  SmallString<128> Source(Record.Source);
  sys::path::make_absolute(Record.Directory, Source);
  return Source;
}

/// Finds the sources in a folder above the object, or above this one. Their prefix may be mapped
/// away, or the object may have been moved, or have come from a cache that another folder filled.
static void findSources(Unit &Record, StringRef Object) {
  bool IsMapped = Record.Directory.starts_with(RootMarker) || Record.Source.starts_with(RootMarker);
  if (!IsMapped && sys::fs::is_directory(Record.Directory) && sys::fs::exists(sourceOf(Record)) &&
      (Object.starts_with(Record.Directory + "/") || sys::path::is_absolute(Record.Source)))
    return;
  SmallString<128> Here;
  std::ignore = sys::fs::current_path(Here);
  std::optional<Unit> Likeliest;
  for (StringRef Start : {sys::path::parent_path(Object), StringRef(Here)})
    for (StringRef Root = Start; !Root.empty(); Root = sys::path::parent_path(Root)) {
      Unit Placed = Record;
      if (IsMapped)
        Placed.replaceInPaths(RootMarker, Root);
      else
        Placed.Directory = Root;
      auto Text = MemoryBuffer::getFile(sourceOf(Placed));
      if (!Text || !sys::fs::is_directory(Placed.Directory))
        continue;
      if (xxh3_64bits((*Text)->getBuffer()) == Record.SourceDigest) {
        Record = std::move(Placed);
        return;
      }
      if (!Likeliest)
        Likeliest = std::move(Placed);
    }
  if (Likeliest && !sys::fs::exists(sourceOf(Record)))
    Record = std::move(*Likeliest);
}

/// Whether a tool such as objcopy has left alone what \p Old defines.
static bool definesTheSame(MemoryBufferRef Old, MemoryBufferRef New) {
  auto StrongIn = [](MemoryBufferRef Bytes) {
    std::set<std::string> Names;
    for (Symbols::Defined &Own : Symbols(Bytes).Definitions)
      if (!Own.IsWeak && !StringRef(Own.Name).contains("parloop"))
        Names.insert(std::move(Own.Name));
    return Names;
  };
  return StrongIn(Old) == StrongIn(New);
}

/// The plugin records no such argument, and a link must not run what an object asks for.
static bool loadsCode(StringRef Argument) {
  return Argument.starts_with("-load") || Argument.starts_with("-fpass-plugin") ||
         Argument.starts_with("@");
}

void warnOfLoops(const Unit &Record, StringRef Problem) {
  for (const WaitingLoop &Loop : Record.Loops)
    if (!Loop.Warning.empty())
      errs() << Loop.Warning << ", and " << Problem << '\n';
}

namespace {

class Recompiler {
public:
  Recompiler(Command &Link, StringRef Plugin, StringRef Scratch)
      : Plugin(Plugin), Scratch(Scratch) {
    Resolution Found = resolveSymbols(Link);
    Places = std::move(Found.Units);
    Work.IsShared = Link.IsShared;
    Work.Definitions = std::move(Found.Definitions);
    for (const LinkedUnit &Place : Places)
      findSources(Work.Units.emplace_back(*Place.Member->Record), Place.File->Path);
  }

  Error run(std::vector<std::string> &Arguments) {
    std::vector<uint32_t> Waiting;
    for (uint32_t Index = 0; Index < Places.size(); ++Index)
      if (any_of(Work.Units[Index].Loops, [&](auto &Loop) { return mayGain(Loop, Index); }))
        Waiting.push_back(Index);
    if (Error Fault = compileAll(Waiting, /*IsQuiet=*/false))
      return Fault;
    for (const auto &[Index, Needed] : Imports)
      for (const Export &One : Needed)
        Exports[One.Owner].insert(One);
    if (Error Fault = compileAll(to_vector(make_first_range(Exports)), /*IsQuiet=*/true))
      return Fault;
    // One file's failure takes with it all that import from it, and so on.
    for (size_t Before = 0; std::exchange(Before, Problems.size()) != Problems.size();)
      for (const auto &[Index, Needed] : Imports)
        for (const Export &One : Needed)
          if (Problems.contains(One.Owner))
            Problems.try_emplace(Index, Problems[One.Owner]);
    for (const auto &[Index, Problem] : Problems) {
      Objects.erase(Index);
      warnOfLoops(Work.Units[Index], Problem);
    }
    return substitute(Arguments);
  }

private:
  /// A sequential loop is always compiled again, for the warning if for nothing else.
  bool mayGain(const WaitingLoop &Loop, uint32_t Own) const {
    return !Loop.Warning.empty() || any_of(Loop.Wanted, [&](const std::string &Symbol) {
      return std::ranges::binary_search(Work.Definitions, Symbol, {}, &Definition::Symbol) ||
             any_of(Work.Units, [&](const Unit &Other) {
               return &Other != &Work.Units[Own] && is_contained(Other.Offers, Symbol);
             });
    });
  }

  std::string pathFor(uint32_t Index, const Twine &Suffix) const {
    return (Scratch + "/" + Twine(Index) + "-" + sys::path::stem(Work.Units[Index].Source) + Suffix)
        .str();
  }

  void giveUp(uint32_t Index, const Twine &Clause) {
    Problems.try_emplace(Index, ("'" + Work.Units[Index].Source + "' " + Clause).str());
  }

  Expected<sys::ProcessInfo> start(uint32_t Index, bool IsQuiet) {
    Work.Own = Index;
    Work.Exports.clear();
    if (Exports.contains(Index))
      append_range(Work.Exports, Exports[Index]);
    Work.ImportsPath = pathFor(Index, ".imports");
    std::string JobPath = pathFor(Index, ".job"), Output = pathFor(Index, ".o");
    if (Error Fault = writeFile(JobPath, encode(Work)))
      return Fault;
    std::string Option = (JobOption + JobPath).str();
    SmallVector<StringRef> Words = {config::Clang, "-cc1"};
    append_range(Words, Work.Units[Index].Arguments);
    Words.append({"-load", Plugin, "-plugin-arg-parloop", Option, "-o", Output});
    std::optional<StringRef> Sink = IsQuiet ? std::optional<StringRef>("") : std::nullopt;

    SmallString<128> Here;
    if (std::error_code Code = sys::fs::current_path(Here))
      return errorCodeToError(Code);
    if (Places[Index].File->Mentions.empty())
      giveUp(Index, "is linked through a script");
    else if (any_of(Work.Units[Index].Arguments, loadsCode))
      giveUp(Index, "needs another plugin");
    else if (sys::fs::set_current_path(Work.Units[Index].Directory) ||
             !sys::fs::exists(Work.Units[Index].Source))
      giveUp(Index, "is no longer where it was compiled");
    sys::ProcessInfo Child;
    if (!Problems.contains(Index))
      Child = sys::ExecuteNoWait(config::Clang, Words, std::nullopt, {std::nullopt, Sink, Sink});
    if (std::error_code Code = sys::fs::set_current_path(Here))
      return errorCodeToError(Code);
    return Child;
  }

  void finish(uint32_t Index, const sys::ProcessInfo &Child) {
    if (!Child.Pid)
      return giveUp(Index, "cannot be compiled again");
    int Status = sys::Wait(Child, std::nullopt).ReturnCode;
    auto Object = MemoryBuffer::getFile(pathFor(Index, ".o"));
    auto List = MemoryBuffer::getFile(pathFor(Index, ".imports"));
    // The list shows that the file has been parsed, so the error is about a loop.
    HasErrors |= Status == EXIT_FAILURE && List;
    if (Status != 0 || !Object || !List)
      return giveUp(Index, Status > 0 && !List ? "has changed since it was compiled"
                                               : "cannot be compiled again");
    if (!definesTheSame(Places[Index].Member->Bytes, **Object))
      return giveUp(Index, "has an object that another tool has edited");
    Imports[Index] = decode<std::vector<Export>>((*List)->getBuffer()).value();
    Objects[Index] = std::move(*Object);
  }

  Error compileAll(ArrayRef<uint32_t> Indices, bool IsQuiet) {
    size_t Width = heavyweight_hardware_concurrency().compute_thread_count();
    std::vector<sys::ProcessInfo> Children(Indices.size());
    for (size_t Next = 0; Next < Indices.size() + Width; ++Next) {
      if (Next >= Width)
        finish(Indices[Next - Width], Children[Next - Width]);
      if (Next < Indices.size())
        if (Error Fault = start(Indices[Next], IsQuiet).moveInto(Children[Next]))
          return Fault;
    }
    return HasErrors ? createStringError("a loop that calls another file does not compile")
                     : Error::success();
  }

  /// A member keeps its place in a copy of its archive, and so its turn among the initializers.
  Error substitute(std::vector<std::string> &Arguments) {
    std::map<const Input *, std::string> Copies;
    std::map<const Input::Member *, MemoryBufferRef> Replaced;
    for (auto &[Index, Object] : Objects) {
      auto [File, Member] = Places[Index];
      Replaced[Member] = *Object;
      // `--exclude-libs` goes by an archive's name.
      Copies.try_emplace(File, pathFor(Index, File->Archive ? "/" + sys::path::filename(File->Path)
                                                            : Twine(".o")));
    }
    for (const auto &[File, Path] : Copies) {
      for (auto [Position, Count] : File->Mentions) {
        std::fill_n(&Arguments[Position], Count, Omitted);
        Arguments[Position] = Path;
      }
      if (!File->Archive)
        continue;
      std::vector<NewArchiveMember> Members;
      for (const Input::Member &Member : File->Members)
        Members.emplace_back(Replaced.contains(&Member) ? Replaced[&Member] : Member.Bytes)
            .MemberName = sys::path::filename(Member.Bytes.getBufferIdentifier());
      std::ignore = sys::fs::create_directory(sys::path::parent_path(Path));
      if (Error Fault = writeArchive(Path, Members, SymtabWritingMode::NormalSymtab,
                                     object::Archive::K_GNU, true, /*Thin=*/false))
        return Fault;
    }
    return Error::success();
  }

  StringRef Plugin, Scratch;
  Job Work;
  /// All of these are by Job::Units.
  std::vector<LinkedUnit> Places;
  std::map<uint32_t, std::unique_ptr<MemoryBuffer>> Objects;
  std::map<uint32_t, std::vector<Export>> Imports;
  std::map<uint32_t, std::set<Export>> Exports;
  std::map<uint32_t, std::string> Problems;
  bool HasErrors = false;
};

} // namespace

Error recompile(Command &Link, StringRef Plugin, StringRef Scratch,
                std::vector<std::string> &Arguments) {
  return Recompiler(Link, Plugin, Scratch).run(Arguments);
}

} // namespace parloop::link

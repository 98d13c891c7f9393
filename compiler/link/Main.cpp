// Stands in for the linker of its own name, so that marked loops can call other files.
#include "compiler/link/Recompile.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/Signals.h"
#include "llvm/Support/TargetSelect.h"

#include <unistd.h>

using namespace llvm;
using namespace parloop;
using namespace parloop::link;

static int fail(const Twine &Message) {
  errs() << "parloop: error: " << Message << '\n';
  return EXIT_FAILURE;
}

/// Looks where Clang does.
static std::string findLinker(StringRef Name, StringRef Self) {
  std::string Path = sys::Process::GetEnv("PATH").value_or("/usr/bin");
  SmallVector<StringRef> Folders = {sys::path::parent_path(config::Clang)};
  StringRef(Path).split(Folders, ':', -1, /*KeepEmpty=*/false);
  for (StringRef Folder : Folders)
    if (ErrorOr<std::string> Found = sys::findProgramByName(Name, Folder);
        Found && !sys::fs::equivalent(*Found, Self))
      return *Found;
  return "";
}

static bool hasWaitingLoops(const Command &Link) {
  return any_of(Link.Inputs, [](const Input &File) {
    return any_of(File.Members, [](const Input::Member &Member) {
      return Member.Record && !Member.Record->Loops.empty();
    });
  });
}

/// The folder for all that the link makes, where a signal handler can find it.
static SmallString<128> Scratch;

static void removeScratch() { std::ignore = sys::fs::remove_directories(Scratch); }

/// With \p Log, the linker's messages go to that file.
static int runLinker(StringRef Linker, ArrayRef<std::string> Arguments,
                     std::optional<StringRef> Log = std::nullopt) {
  SmallVector<StringRef> Words = {Linker};
  copy_if(Arguments, std::back_inserter(Words), [](auto &Word) { return Word != Omitted; });
  std::string Option = ("@" + Scratch + "/arguments").str();
  if (!sys::commandLineFitsWithinSystemLimits(Linker, Words)) {
    std::string Text;
    raw_string_ostream Out(Text);
    for (StringRef Word : drop_begin(Words)) {
      sys::printArg(Out, Word, /*Quote=*/true);
      Out << '\n';
    }
    if (Error Fault = writeFile(StringRef(Option).drop_front(), Text))
      return fail(toString(std::move(Fault)));
    Words = {Linker, Option};
  }
  std::string Cause;
  int Status = sys::ExecuteAndWait(Linker, Words, std::nullopt, {std::nullopt, std::nullopt, Log},
                                   0, 0, &Cause);
  return Status < 0 ? fail("cannot run " + Linker + ": " + Cause) : Status;
}

static int linkWithOtherFiles(StringRef Linker, StringRef Self, Command &Link,
                              ArrayRef<std::string> Plain) {
  // A plain link needs no TMPDIR.
  SmallString<128> BesideOutput(Link.Output);
  std::ignore = sys::fs::make_absolute(BesideOutput);
  if (sys::fs::createUniqueDirectory("parloop", Scratch))
    if (std::error_code Code = sys::fs::createUniqueDirectory(BesideOutput, Scratch))
      return fail("cannot make a temporary folder: " + Code.message());
  std::ignore = sys::fs::make_absolute(Scratch);
  scope_exit Remove(removeScratch);
  sys::SetInterruptFunction([] {
    removeScratch();
    std::_Exit(EXIT_FAILURE);
  });

  // The build system must learn of the real inputs, and not of the temporary ones.
  std::vector<std::string> Arguments = Plain;
  if (Link.DependencyFile) {
    if (int Status = runLinker(Linker, Plain))
      return Status;
    std::fill_n(&Arguments[Link.DependencyFile->first], Link.DependencyFile->second, Omitted);
    if (sys::fs::is_regular_file(Link.Output))
      std::ignore = sys::fs::remove(Link.Output);
  }
  // The symbols of bitcode include those of its assembly.
  InitializeNativeTarget();
  InitializeNativeTargetAsmParser();
  StringRef Libraries = sys::path::parent_path(sys::path::parent_path(Self));
  if (Error Fault =
          recompile(Link, (Libraries + "/libparloop-plugin.so").str(), Scratch, Arguments))
    return fail(toString(std::move(Fault)));
  std::string LogPath = (Scratch + "/log").str();
  int Status = runLinker(Linker, Arguments, LogPath);
  auto Log = MemoryBuffer::getFile(LogPath);
  StringRef Said = Log ? (*Log)->getBuffer() : "";
  if (Status == 0) {
    errs() << (Link.DependencyFile ? "" : Said);
    return Status;
  }

  // A kernel may name what the optimizer has dropped from the host's code, and nothing defines.
  if ((Status = runLinker(Linker, Plain)))
    return Status;
  for (const LinkedUnit &Place : resolveSymbols(Link).Units)
    warnOfLoops(*Place.Member->Record, "the kernels that call other files do not link");
  for (StringRef Line : split(Said.rtrim(), '\n'))
    errs() << "parloop: note: " << Line << '\n';
  return Status;
}

int main(int Argc, const char **Argv) {
  std::string Self = sys::fs::getMainExecutable(Argv[0], reinterpret_cast<void *>(&findLinker));
  StringRef Name = sys::path::filename(Argv[0]);
  std::string Linker = findLinker(Name, Self);
  if (Linker.empty())
    return fail("cannot find the linker '" + Name + "'");

  BumpPtrAllocator Strings;
  SmallVector<const char *> Words(Argv + 1, Argv + Argc);
  if (Error Fault =
          cl::ExpansionContext(Strings, cl::TokenizeGNUCommandLine).expandResponseFiles(Words))
    return fail(toString(std::move(Fault)));
  std::vector<std::string> Arguments(Words.begin(), Words.end());
  if (Command Link(Arguments); hasWaitingLoops(Link))
    return linkWithOtherFiles(Linker, Self, Link, Arguments);

  Argv[0] = Linker.c_str();
  execv(Argv[0], const_cast<char **>(Argv));
  return fail("cannot run " + Linker + ": " + errnoAsErrorCode().message());
}

// Stands in for the linker of its own name, so that marked loops can call other files.
#include "compiler/link/Recompile.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Program.h"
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

/// Passes the arguments in a file, since they may be many, and leaves out the empty ones.
static int runLinker(StringRef Linker, ArrayRef<std::string> Arguments, StringRef Scratch) {
  std::string Option = ("@" + Scratch + "/arguments").str(), Text;
  raw_string_ostream Out(Text);
  for (const std::string &Argument : Arguments)
    if (!Argument.empty()) {
      sys::printArg(Out, Argument, /*Quote=*/true);
      Out << '\n';
    }
  if (Error Fault = writeFile(StringRef(Option).drop_front(), Text))
    return fail(toString(std::move(Fault)));
  std::string Cause;
  int Status = sys::ExecuteAndWait(Linker, {Linker, Option}, std::nullopt, {}, 0, 0, &Cause);
  return Status < 0 ? fail("cannot run " + Linker + ": " + Cause) : Status;
}

static int linkWithOtherFiles(StringRef Linker, StringRef Self, Command &Link,
                              std::vector<std::string> Arguments) {
  SmallString<128> Scratch;
  if (std::error_code Code = sys::fs::createUniqueDirectory("parloop", Scratch))
    return fail("cannot make a temporary folder: " + Code.message());
  std::ignore = sys::fs::make_absolute(Scratch);
  scope_exit Remove([&] { std::ignore = sys::fs::remove_directories(Scratch); });

  // The build system must learn of the real inputs, and not of the temporary ones.
  if (Link.DependencyFile) {
    if (int Status = runLinker(Linker, Arguments, Scratch))
      return Status;
    std::fill_n(&Arguments[Link.DependencyFile->first], Link.DependencyFile->second, "");
    std::ignore = sys::fs::remove(Link.Output);
  }
  // The symbols of bitcode include those of its assembly.
  InitializeNativeTarget();
  InitializeNativeTargetAsmParser();
  StringRef Libraries = sys::path::parent_path(sys::path::parent_path(Self));
  if (Error Fault =
          recompile(Link, (Libraries + "/libparloop-plugin.so").str(), Scratch, Arguments))
    return fail(toString(std::move(Fault)));
  return runLinker(Linker, Arguments, Scratch);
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
    return linkWithOtherFiles(Linker, Self, Link, std::move(Arguments));

  Argv[0] = Linker.c_str();
  execv(Argv[0], const_cast<char **>(Argv));
  return fail("cannot run " + Linker + ": " + errnoAsErrorCode().message());
}

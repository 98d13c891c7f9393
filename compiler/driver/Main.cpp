// parloop-cc and parloop-c++: Clang with the plugin and the runtime.
#include "compiler/Config.h"
#include "compiler/driver/CommandLine.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/raw_ostream.h"

#include <sys/mman.h>
#include <unistd.h>

using namespace llvm;
using namespace parloop;

namespace {

constexpr const char *Name = PARLOOP_DRIVER_CXX ? "parloop-c++" : "parloop-cc";
constexpr const char *Clang = PARLOOP_DRIVER_CXX ? config::ClangXX : config::Clang;

int fail(const Twine &Message) {
  errs() << Name << ": error: " << Message << '\n';
  return EXIT_FAILURE;
}

int printHelp() {
  outs() << "Usage: " << Name << " [OPTION]... FILE...\n\n"
         << "Compiles like Clang, and runs loops marked [[parallel]] on a GPU.\n\n"
         << describeOptions("--") << "\nEvery other option is Clang's: see '" << Name
         << " -help'.\n";
  return EXIT_SUCCESS;
}

/// Clang's lines come first, since build systems take the first version that they see.
int printVersion() {
  int Status = sys::ExecuteAndWait(Clang, {Clang, "--version"});
  outs() << describeVersion() << '\n';
  return Status == 0 ? EXIT_SUCCESS : fail(Twine("cannot run ") + Clang);
}

/// Returns only if it fails, with the cause in errno.
void execClang(ArrayRef<std::string> Arguments) {
  std::vector<const char *> Argv = {Clang};
  for (const std::string &Argument : Arguments)
    Argv.push_back(Argument.c_str());
  Argv.push_back(nullptr);
  execv(Clang, const_cast<char **>(Argv.data()));
}

/// For arguments that the system cannot pass. The file has no name, so nobody has to remove it.
void execClangWithResponseFile(ArrayRef<std::string> Arguments) {
  int File = memfd_create("parloop-arguments", 0);
  if (File < 0)
    return;
  raw_fd_ostream Out(File, /*shouldClose=*/false);
  for (const std::string &Argument : Arguments) {
    sys::printArg(Out, Argument, /*Quote=*/true);
    Out << '\n';
  }
  Out.flush();
  execClang("@/proc/self/fd/" + std::to_string(File));
}

} // namespace

int main(int Argc, const char **Argv) {
  std::string Self = sys::fs::getMainExecutable(Argv[0], reinterpret_cast<void *>(&printHelp));
  StringRef Prefix = sys::path::parent_path(sys::path::parent_path(Self));
  Expected<CommandLine> Command = translateCommandLine({Argv + 1, Argv + Argc}, Prefix);
  if (!Command)
    return fail(toString(Command.takeError()));
  if (Command->Own.Help)
    return printHelp();
  if (Command->Own.Version)
    return printVersion();

  execClang(Command->ForClang);
  if (errno == E2BIG)
    execClangWithResponseFile(Command->ForClang);
  std::string Cause = errnoAsErrorCode().message();
  return fail(Twine("cannot run ") + Clang + ": " + Cause);
}

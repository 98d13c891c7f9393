// The `parloop` command.
#include "runtime/device/DeviceList.h"
#include "runtime/drivers/Backends.h"
#include "runtime/tool/Report.h"

#include <cstdio>
#include <filesystem>
#include <ranges>

using namespace parloop::runtime;

static constexpr const char *Help = R"(Usage: parloop COMMAND

Commands:
  devices                  list the devices that [[parallel]] loops can run on
  report FILE              show where the time in a profile went, and what to do about it
  flags [--cflags|--libs]  print what plain Clang needs to compile, to link, or both
  --help                   show this text
  --version                show the version

Compile with parloop-cc or parloop-c++. Compiled programs read these variables:
  PARLOOP_DEVICE        auto (default), cuda[:N], opencl[:N], cpu or sequential;
                        for one loop, add ,FILE:LINE=DEVICE
  PARLOOP_THREADS       how many threads cpu uses; by default, all that the process may
  PARLOOP_CPU           the widest instructions that cpu uses: baseline, avx2 or avx512
  PARLOOP_MEMORY_LIMIT  the most device memory to use, such as 256K or 4G
  PARLOOP_SLICE         the longest that one kernel should run: auto (default), off or 50ms
  PARLOOP_OPENCL        what OpenCL devices build: source (default) or spirv
  PARLOOP_TUNING        when tuned kernels run: auto (default), always or off
  PARLOOP_LOG           off, warn (default) or launches
  PARLOOP_PROFILE       a file for a JSON profile; %p is the process id, %r the MPI rank
  PARLOOP_TRACE         likewise for a timeline, which Perfetto opens
  PARLOOP_VERIFY        1 also runs each original loop, and stops if the results differ;
                        lenient forgives any difference that rounding might make)";

namespace {
struct UsageError {
  std::string Problem;
};
} // namespace

static std::string listDevices() {
  // Never destroyed, as in a program: drivers are not safe to call at exit.
  static auto &Devices = *new DeviceList(knownBackends(), *new Processors);
  std::string Table = Devices.describe("");
  std::string Best = " and cpu; it found no GPU.";
  for (const Backend &Kind : std::views::reverse(knownBackends()))
    if (!Devices.of(Kind).empty() && Devices.of(Kind)[0]->Driver->Info.IsGpu)
      Best = concat(", cpu and ", Devices.of(Kind)[0]->Label, ".");
  return concat(Table, "\n\nPARLOOP_DEVICE=auto chooses between the original loop", Best);
}

/// As pkg-config does, for make and for a shell's `eval`.
static std::string escaped(std::string_view Path) {
  std::string Text;
  for (char C : Path)
    Text += concat(std::string_view(" \t\"'\\$`&|;<>()[]{}*?!#~").find(C) != std::string_view::npos
                       ? "\\"
                       : "",
                   std::string_view(&C, 1));
  return Text;
}

static std::string listFlags(std::string_view Which) {
  std::string Prefix =
      escaped(std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path().string());
  std::string Compile =
      concat("-fplugin=", Prefix, "/lib/libparloop-plugin.so -D__PARLOOP__ -I", Prefix, "/include");
  std::string Link = concat("-B", Prefix, "/lib/parloop -L", Prefix,
                            "/lib -lparloop -Xlinker -rpath -Xlinker ", Prefix, "/lib");
  if (Which != "--cflags" && Which != "--libs" && !Which.empty())
    throw UsageError{concat("unknown option '", Which, "'; 'flags' takes --cflags or --libs")};
  return Which.empty() ? concat(Compile, " ", Link) : Which == "--libs" ? Link : Compile;
}

static std::string run(std::span<char *> Words) {
  constexpr const char *Commands =
      "; the commands are devices, report, flags, --help and --version";
  if (Words.empty())
    throw UsageError{concat("no command was given", Commands)};
  std::string_view Command = Words[0], Last = Words.back();
  auto Takes = [&](std::size_t Most) {
    if (Words.size() > 1 + Most)
      throw UsageError{concat("unexpected argument '", Words[1 + Most], "'")};
    return Words.size() > 1 ? Words[1] : "";
  };
  if (Command == "help" || Last == "--help" || Last == "-h")
    return Help;
  if (Command == "flags")
    return listFlags(Takes(1));
  if (Command == "report" && Words.size() == 1)
    throw UsageError{"'report' needs the file that PARLOOP_PROFILE named"};
  if (Command == "report")
    return reportOn(Takes(1));
  if (Command != "devices" && Command != "--version")
    throw UsageError{concat("unknown command '", Command, "'", Commands)};
  Takes(0);
  return Command == "devices" ? listDevices() : "parloop " PARLOOP_VERSION;
}

int main(int Count, char **Arguments) {
  try {
    if (std::puts(run({Arguments + 1, Arguments + Count}).c_str()) >= 0 && std::fflush(stdout) == 0)
      return 0;
    std::perror("parloop: error: cannot write the output");
  } catch (const UsageError &Error) {
    printLine("parloop: error: " + Error.Problem);
    return 2;
  } catch (const std::runtime_error &Error) {
    printLine(concat("parloop: error: ", Error.what()));
  }
  return 1;
}

// The `parloop` command.
#include "runtime/device/DeviceList.h"

#include <cstdio>

using namespace parloop::runtime;

static constexpr const char *Help = R"(Usage: parloop COMMAND

Commands:
  devices     list the devices that [[parallel]] loops can run on
  --help      show this text
  --version   show the version

Compile with parloop-cc or parloop-c++. Compiled programs read these variables:
  PARLOOP_DEVICE    auto (default), cuda[:N], opencl[:N], cpu or sequential;
                    for one loop, add ,FILE:LINE=DEVICE
  PARLOOP_THREADS   how many threads cpu uses; by default, all that the process may
  PARLOOP_CPU       the widest instructions that cpu uses: baseline, avx2 or avx512
  PARLOOP_LOG       off, warn (default) or launches
  PARLOOP_PROFILE   a file for a JSON profile; %p stands for the process id)";

static std::string listDevices() {
  // Never destroyed, as in a program: drivers are not safe to call at exit.
  static auto &Devices = *new DeviceList(findInstalledDevices);
  std::string Table = Devices.describe("");
  std::string Best = " and cpu; it found no GPU.";
  for (Backend Kind : {Backend::OpenCL, Backend::Cuda})
    if (!Devices.of(Kind).empty() && Devices.of(Kind)[0]->Driver->Info.IsGpu)
      Best = concat(", cpu and ", Devices.of(Kind)[0]->Label, ".");
  return concat(Table, "\n\nPARLOOP_DEVICE=auto chooses between the original loop", Best);
}

static int usageError(std::string_view Problem) {
  printLine(
      concat("parloop: error: ", Problem, "; the commands are devices, --help and --version"));
  return 2;
}

int main(int Count, char **Arguments) {
  if (Count < 2)
    return usageError("no command was given");
  std::string_view Command = Arguments[1], Last = Arguments[Count - 1];
  bool WantsHelp = Command == "help" || Last == "--help" || Last == "-h";
  if (!WantsHelp && Command != "devices" && Command != "--version")
    return usageError(concat("unknown command '", Command, "'"));
  if (!WantsHelp && Count > 2)
    return usageError(concat("unexpected argument '", Arguments[2], "'"));

  std::string Text = WantsHelp              ? Help
                     : Command == "devices" ? listDevices()
                                            : "parloop " PARLOOP_VERSION;
  if (std::puts(Text.c_str()) < 0 || std::fflush(stdout) != 0) {
    std::perror("parloop: error: cannot write the output");
    return 1;
  }
  return 0;
}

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
  PARLOOP_DEVICE    auto (default), cuda[:N], opencl[:N] or sequential
  PARLOOP_LOG       off, warn (default) or launches
  PARLOOP_PROFILE   a file for a JSON profile; %p stands for the process id)";

static std::string listDevices() {
  // Never destroyed, as in a program: drivers are not safe to call at exit.
  static auto &Devices = *new DeviceList(findInstalledDevices);
  std::string Table = Devices.describe("");
  for (Backend Kind : AllBackends)
    if (!Devices.of(Kind).empty())
      return concat(Table, "\n\nPARLOOP_DEVICE=auto uses ", Devices.of(Kind)[0]->Label, ".");
  return concat(Table, "\n\nPARLOOP_DEVICE=auto runs the original loops. Install NVIDIA's driver "
                       "or an OpenCL one (for the CPU, pocl-opencl-icd).");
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

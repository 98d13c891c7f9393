#include "runtime/drivers/cuda/ProgramUse.h"
#include "runtime/drivers/cuda/Api.h"
#include "runtime/support/DriverLibraries.h"
#include "runtime/support/HostMemory.h"
#include "runtime/support/Rank.h"

#include <dlfcn.h>
#include <span>
#include <string_view>

namespace parloop::runtime::cuda {

/// nvcc links its runtime statically, and that leaves no trace but the name that it passes to
/// `dlopen`.
static bool mentionsDriver(const dl_phdr_info &Program) {
  for (const ElfW(Phdr) &Segment : std::span(Program.dlpi_phdr, Program.dlpi_phnum))
    if (Segment.p_type == PT_LOAD && Segment.p_flags == PF_R &&
        std::string_view(pointerTo(Program.dlpi_addr + Segment.p_vaddr), Segment.p_filesz)
                .find(DriverFile) != std::string_view::npos)
      return true;
  return false;
}

bool isUsedByProgram() {
  bool Found = false;
  forEachLibrary([&](const dl_phdr_info &Library) {
    std::string_view Path = Library.dlpi_name;
    Found |= Path.empty() ? mentionsDriver(Library) : Path.find("/libcuda") != Path.npos;
  });
  return Found;
}

bool isReservedByProgram() {
  // An MPI library loads the driver in case it is needed, and its ranks do not fork.
  if (Rank::read().Count > 1 || !isUsedByProgram())
    return false;
  void *Driver = dlopen(DriverFile, RTLD_LAZY | RTLD_NOLOAD);
  auto *GetCount =
      reinterpret_cast<Result (*)(int *)>(Driver ? dlsym(Driver, "cuDeviceGetCount") : nullptr);
  int Count = 0;
  bool HasStarted = GetCount && GetCount(&Count) != ErrorNotInitialized;
  if (Driver)
    dlclose(Driver);
  dlerror(); // Or the program would take an error of ours for its own.
  return !HasStarted;
}

} // namespace parloop::runtime::cuda

#include "runtime/memory/ExitHandlers.h"
#include "runtime/memory/Libraries.h"
#include "runtime/support/DriverLibraries.h"
#include "runtime/support/HostMemory.h"

namespace parloop::runtime {

/// Whether it is the empty `_fini` of the C library's start files. `ld -fini` can name another.
static bool isEmptyFinaliser(const char *Code) {
  constexpr std::string_view BranchTarget = "\xF3\x0F\x1E\xFA";
  constexpr std::string_view Body = "\x48\x83\xEC\x08\x48\x83\xC4\x08\xC3"; // sub, add, ret.
  std::string_view Text(Code, BranchTarget.size() + Body.size());
  return Text.substr(Text.starts_with(BranchTarget) ? BranchTarget.size() : 0).starts_with(Body);
}

/// The start files have one finaliser, and so does checked code.
static bool hasOwnFinaliser(const link_map &Library) {
  std::uint64_t Count = 0;
  bool HasStartFiles = false;
  for (const ElfW(Dyn) *Entry = Library.l_ld; Entry && Entry->d_tag != DT_NULL; ++Entry) {
    if (Entry->d_tag == DT_FINI_ARRAYSZ)
      Count = Entry->d_un.d_val / sizeof(void *);
    if (Entry->d_tag == DT_FINI)
      HasStartFiles = isEmptyFinaliser(pointerTo(Library.l_addr + Entry->d_un.d_ptr));
  }
  return !HasStartFiles || Count > 1U + mentions(Library, "parloop_unbind");
}

static bool mayRunAtExit(const link_map &Library) {
  if (isNamed(Library, {"linux-vdso.", "ld-linux", "libc.so", "libm.so", "libmvec.so", "libdl.so",
                        "libpthread.so", "librt.so", "libgcc_s.so", "libstdc++.so", "libc++.so",
                        "libc++abi.so", "libunwind.so", "libgomp.so", "libomp.so", "libsleef.so",
                        "libparloop.so"}) ||
      belongsToDriver(Library.l_ld))
    return false;
  // These register handlers, reach what does, or make a stream whose last flush runs the program's
  // code. Those of C++ are what a class inherits from a stream buffer.
  constexpr std::string_view Means[] = {"atexit",      "atexit_impl",  "on_exit",
                                        "dlopen",      "dlmopen",      "dlsym",
                                        "fopencookie", "9showmanycEv", "5uflowEv"};
  return std::ranges::any_of(Means, [&](auto Name) { return mentions(Library, Name); }) ||
         hasOwnFinaliser(Library);
}

bool mayRunCodeAtExit() {
  std::vector<const link_map *> Loaded;
  forEachLibrary([&](const dl_phdr_info &Info) { Loaded.push_back(libraryOf(Info.dlpi_phdr)); });
  return std::ranges::any_of(
      Loaded, [](const link_map *Library) { return !Library || mayRunAtExit(*Library); });
}

} // namespace parloop::runtime

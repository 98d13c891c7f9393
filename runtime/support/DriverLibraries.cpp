#include "runtime/support/DriverLibraries.h"
#include "runtime/support/HostMemory.h"
#include "runtime/support/Signals.h"

#include <atomic>
#include <chrono>
#include <clocale>
#include <cstdlib>
#include <cxxabi.h>
#include <dlfcn.h>
#include <map>
#include <mutex>
#include <span>
#include <string_view>
#include <sys/mman.h>
#include <unistd.h>

namespace parloop::runtime {

void forEachLibrary(const std::function<void(const dl_phdr_info &)> &Visit) {
  dl_iterate_phdr(
      [](dl_phdr_info *Info, std::size_t, void *Erased) {
        (*static_cast<decltype(&Visit)>(Erased))(*Info);
        return 0;
      },
      const_cast<void *>(static_cast<const void *>(&Visit)));
}

// The program may use one of these libraries too, so each stand-in acts only on the runtime's
// threads. Drivers name temporary files at random, so their seeds are ignored.

static long privateRandom() {
  static std::atomic<std::uint64_t> State =
      std::chrono::steady_clock::now().time_since_epoch().count() ^ std::uint64_t(getpid()) << 32;
  std::uint64_t Bits = State += 0x9E3779B97F4A7C15;
  Bits = (Bits ^ Bits >> 30) * 0xBF58476D1CE4E5B9;
  return static_cast<long>((Bits ^ Bits >> 27) * 0x94D049BB133111EB >> 33);
}

static long driverRandom() { return isRuntimeThread() ? privateRandom() : random(); }
static int driverRand() { return static_cast<int>(driverRandom()); }

static void driverSeed(unsigned Seed) {
  if (!isRuntimeThread())
    srandom(Seed);
}

static char *driverSetLocale(int Category, const char *Name) {
  return std::setlocale(Category, isRuntimeThread() ? nullptr : Name);
}

static int driverSetAction(int Signal, const struct sigaction *New, struct sigaction *Old) {
  return sigaction(Signal, isRuntimeThread() ? nullptr : New, Old);
}

static sighandler_t driverSetHandler(int Signal, sighandler_t Handler) {
  struct sigaction Old = {};
  if (!isRuntimeThread())
    return signal(Signal, Handler);
  return sigaction(Signal, nullptr, &Old) == 0 ? Old.sa_handler : SIG_ERR;
}

constinit void (*AfterDriverExitHandler)() = [] {};

static int driverAtExit(void (*Handler)(void *), void *Argument, void *Library) {
  int Result = __cxxabiv1::__cxa_atexit(Handler, Argument, Library);
  if (isRuntimeThread())
    AfterDriverExitHandler();
  return Result;
}

[[gnu::noinline]] static void *openForDriver(const char *File, int Mode) {
  DriverLoadScope Scope;
  return dlopen(File, Mode);
}

// `dlopen` looks at its return address, which a tail call leaves as the real caller's.
static void *driverOpen(const char *File, int Mode) {
  if (isRuntimeThread())
    return openForDriver(File, Mode);
  [[clang::musttail]] return dlopen(File, Mode);
}

/// Null for a function that needs none. A library with a search path of its own must call `dlopen`
/// itself.
static void *standInFor(std::string_view Name, bool HasSearchPath) {
  const std::pair<std::string_view, void *> StandIns[] = {
      {"rand", reinterpret_cast<void *>(driverRand)},
      {"random", reinterpret_cast<void *>(driverRandom)},
      {"srand", reinterpret_cast<void *>(driverSeed)},
      {"srandom", reinterpret_cast<void *>(driverSeed)},
      {"setlocale", reinterpret_cast<void *>(driverSetLocale)},
      {"sigaction", reinterpret_cast<void *>(driverSetAction)},
      {"signal", reinterpret_cast<void *>(driverSetHandler)},
      {"__cxa_atexit", reinterpret_cast<void *>(driverAtExit)},
      {"dlopen", HasSearchPath ? nullptr : reinterpret_cast<void *>(driverOpen)}};
  for (auto [Known, StandIn] : StandIns)
    if (Name == Known)
      return StandIn;
  return nullptr;
}

static bool fillsImportSlot(const ElfW(Rela) & Relocation) {
  auto Type = ELF64_R_TYPE(Relocation.r_info);
#ifdef __aarch64__
  return Type == R_AARCH64_JUMP_SLOT || Type == R_AARCH64_GLOB_DAT;
#else
  return Type == R_X86_64_JUMP_SLOT || Type == R_X86_64_GLOB_DAT;
#endif
}

static void rebindImports(const dl_phdr_info &Library) {
  auto PageSize = static_cast<std::uint64_t>(getpagesize());
  std::map<ElfW(Sxword), ElfW(Xword)> Tags;
  ByteRange ReadOnly;
  for (const ElfW(Phdr) &Segment : std::span(Library.dlpi_phdr, Library.dlpi_phnum)) {
    std::uint64_t Begin = Library.dlpi_addr + Segment.p_vaddr;
    if (Segment.p_type == PT_GNU_RELRO)
      ReadOnly = {Begin & -PageSize, (Begin + Segment.p_memsz) & -PageSize};
    if (Segment.p_type == PT_DYNAMIC)
      for (const auto *Entry = reinterpret_cast<const ElfW(Dyn) *>(pointerTo(Begin));
           Entry->d_tag != DT_NULL; ++Entry)
        Tags[Entry->d_tag] = Entry->d_un.d_val;
  }
  // The loader has made the addresses in the dynamic section absolute, unless it is read-only.
  auto Table = [&](ElfW(Sxword) Tag) {
    return pointerTo(Tags[Tag] < Library.dlpi_addr ? Library.dlpi_addr + Tags[Tag] : Tags[Tag]);
  };
  const auto *Symbols = reinterpret_cast<const ElfW(Sym) *>(Table(DT_SYMTAB));
  bool HasSearchPath = Tags.contains(DT_RUNPATH) || Tags.contains(DT_RPATH);
  for (auto [Start, Size] : {std::pair{DT_JMPREL, DT_PLTRELSZ}, {DT_RELA, DT_RELASZ}}) {
    for (const auto &Relocation : std::span(reinterpret_cast<const ElfW(Rela) *>(Table(Start)),
                                            Tags[Size] / sizeof(ElfW(Rela)))) {
      if (!fillsImportSlot(Relocation))
        continue;
      const ElfW(Sym) &Symbol = Symbols[ELF64_R_SYM(Relocation.r_info)];
      void *StandIn = standInFor(Table(DT_STRTAB) + Symbol.st_name, HasSearchPath);
      if (!StandIn || Symbol.st_shndx != SHN_UNDEF)
        continue;
      std::uint64_t Slot = Library.dlpi_addr + Relocation.r_offset;
      bool IsProtected = ReadOnly.contains({Slot, Slot + 1});
      if (IsProtected && mprotect(pointerTo(Slot & -PageSize), 1, PROT_READ | PROT_WRITE) != 0)
        continue;
      *reinterpret_cast<void **>(pointerTo(Slot)) = StandIn;
      if (IsProtected)
        mprotect(pointerTo(Slot & -PageSize), 1, PROT_READ);
    }
  }
}

namespace {

struct Registry {
  std::mutex Mutex;
  /// By load address: whether the library is a driver's.
  std::map<std::uint64_t, bool> Owners;
};

} // namespace

static Registry &registry() {
  static auto &Libraries = *new Registry;
  return Libraries;
}

static std::atomic<unsigned> OpenScopes;

static void classifyNewLibraries(bool AsDrivers) {
  Registry &Libraries = registry();
  std::lock_guard Lock(Libraries.Mutex);
  forEachLibrary([&](const dl_phdr_info &Library) {
    // The list also has libraries that another thread is still relocating, which are the program's.
    dl_find_object Found;
    bool IsDrivers =
        AsDrivers && _dl_find_object(const_cast<ElfW(Phdr) *>(Library.dlpi_phdr), &Found) == 0;
    if (Libraries.Owners.try_emplace(Library.dlpi_addr, IsDrivers).second && IsDrivers)
      rebindImports(Library);
  });
}

DriverLoadScope::DriverLoadScope() { classifyNewLibraries(/*AsDrivers=*/OpenScopes++ != 0); }

DriverLoadScope::~DriverLoadScope() {
  isolate();
  --OpenScopes;
}

void DriverLoadScope::isolate() { classifyNewLibraries(/*AsDrivers=*/true); }

bool belongsToDriver(const void *Address) {
  dl_find_object Found;
  if (_dl_find_object(const_cast<void *>(Address), &Found) != 0)
    return false;
  Registry &Libraries = registry();
  std::lock_guard Lock(Libraries.Mutex);
  auto Known = Libraries.Owners.find(Found.dlfo_link_map->l_addr);
  // A library that is not known yet may have been loaded by the launch that is just ending.
  return Known == Libraries.Owners.end() || Known->second;
}

} // namespace parloop::runtime

#include "runtime/support/Processors.h"
#include "runtime/support/DriverLibraries.h"
#include "runtime/support/Text.h"

#include <algorithm>
#include <cstdlib>
#include <dlfcn.h>
#include <filesystem>
#include <unistd.h>

namespace parloop::runtime {

static InstructionSet bestInstructionSet() {
#ifdef __x86_64__
  __builtin_cpu_init();
  return __builtin_cpu_supports("x86-64-v4")   ? InstructionSet::Widest
         : __builtin_cpu_supports("x86-64-v3") ? InstructionSet::Fast
                                               : InstructionSet::Baseline;
#else
  return InstructionSet::Fast;
#endif
}

const char *nameOf(InstructionSet Set) {
#ifdef __x86_64__
  constexpr const char *Names[] = {"baseline", "avx2", "avx512"};
#else
  constexpr const char *Names[] = {"baseline", "native", "widest"};
#endif
  return Names[static_cast<unsigned>(Set)];
}

/// From a time and its period. No limit is spelled `max` or -1.
static unsigned parseQuota(const std::string &Text) {
  char *Rest = nullptr;
  long Time = std::strtol(Text.c_str(), &Rest, 10), Period = std::strtol(Rest, nullptr, 10);
  return Time > 0 && Period > 0 ? std::min<long>((Time + Period - 1) / Period, MaxThreads) : 0;
}

unsigned processorQuota(std::string_view Membership, const std::string &Root) {
  unsigned Tightest = 0;
  while (!Membership.empty()) {
    std::string_view Line = Membership.substr(0, Membership.find('\n'));
    Membership.remove_prefix(std::min(Line.size() + 1, Membership.size()));
    Line.remove_prefix(Line.find(':') + 1);
    std::string_view Controllers = Line.substr(0, Line.find(':'));
    bool Unified = Controllers.empty();
    if (!Unified && concat(",", Controllers, ",").find(",cpu,") == std::string::npos)
      continue;
    // A container may see its own group as the root, under its name outside.
    for (std::string_view Group = Line.substr(Line.find(':') + 1);;
         Group = Group.substr(0, Group.rfind('/'))) {
      std::string Folder = concat(Root, Unified ? "" : "/cpu", Group);
      unsigned Quota = parseQuota(Unified ? readFile(Folder + "/cpu.max")
                                          : readFile(Folder + "/cpu.cfs_quota_us") +
                                                readFile(Folder + "/cpu.cfs_period_us"));
      if (Quota != 0 && (Tightest == 0 || Quota < Tightest))
        Tightest = Quota;
      if (Group.size() <= 1 || Group[0] != '/')
        break;
    }
  }
  return Tightest;
}

/// When OpenMP is told to bind threads, it binds the main one too, often as it is loaded. Its
/// places are then the only record of the mask that the process had.
static void addOpenMpPlaces(cpu_set_t &Set) {
  constexpr const char *Variables[] = {"OMP_PROC_BIND", "OMP_PLACES", "GOMP_CPU_AFFINITY",
                                       "KMP_AFFINITY"};
  if (std::ranges::none_of(Variables, std::getenv))
    return;
  std::vector<std::string> Paths;
  forEachLibrary([&](const dl_phdr_info &Library) {
    std::string Name = std::filesystem::path(Library.dlpi_name).filename();
    if (Name.starts_with("libgomp") || Name.starts_with("libomp") || Name.starts_with("libiomp"))
      Paths.emplace_back(Library.dlpi_name);
  });
  for (const std::string &Path : Paths) {
    void *Library = dlopen(Path.c_str(), RTLD_LAZY | RTLD_NOLOAD);
    if (!Library)
      continue;
    auto *Count = reinterpret_cast<int (*)()>(dlsym(Library, "omp_get_num_places"));
    auto *Size = reinterpret_cast<int (*)(int)>(dlsym(Library, "omp_get_place_num_procs"));
    auto *List = reinterpret_cast<void (*)(int, int *)>(dlsym(Library, "omp_get_place_proc_ids"));
    for (int Place = 0; Count && Size && List && Place < Count(); ++Place) {
      std::vector<int> Ids(Size(Place));
      List(Place, Ids.data());
      for (int Id : Ids)
        CPU_SET(Id, &Set);
    }
    dlclose(Library);
  }
  dlerror(); // Or the program would take an error of ours for its own.
}

Processors::Processors(ProcessorOptions Chosen)
    : Chosen(Chosen), Instructions(std::min(Chosen.Limit, bestInstructionSet())) {}

const cpu_set_t &Processors::allowed() {
  if (Allowed)
    return *Allowed;
  cpu_set_t &Set = Allowed.emplace();
  // The main thread's mask stands for the process, since the caller may have been pinned.
  if (sched_getaffinity(getpid(), sizeof Set, &Set) != 0)
    for (long Id = sysconf(_SC_NPROCESSORS_ONLN); Id-- > 0;)
      CPU_SET(Id, &Set);
  addOpenMpPlaces(Set);
  return Set;
}

unsigned Processors::usable() {
  if (Usable != 0)
    return Usable;
  Rank::Neighbours Others = Chosen.Job.findNeighbours(allowed());
  Usable = CPU_COUNT(&allowed()) / Others.Sharing;
  if (unsigned Quota = processorQuota(readFile("/proc/self/cgroup"), "/sys/fs/cgroup"))
    Usable = std::min(Usable, Quota / Others.Living);
  return Usable = std::clamp(Usable, 1U, MaxThreads);
}

ThreadPool &Processors::pool() {
  if (!Pool)
    Pool.emplace(std::max(threads(), usable()), /*Spins=*/threads() <= usable(), &allowed());
  return *Pool;
}

std::string Processors::describe() {
  return concat(threads(), threads() == 1 ? " thread, " : " threads, ", nameOf(Instructions));
}

} // namespace parloop::runtime

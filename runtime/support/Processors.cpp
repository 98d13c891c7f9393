#include "runtime/support/Processors.h"
#include "runtime/support/Errors.h"
#include "runtime/support/Text.h"

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <fcntl.h>
#include <sched.h>
#include <unistd.h>

namespace parloop::runtime::cpu {

InstructionSet bestInstructionSet() {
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

Options parseOptions(std::string_view Threads, std::string_view Set) {
  Options Result;
  if (std::string_view Digits = trim(Threads); !Digits.empty()) {
    const char *Begin = Digits.data(), *End = Begin + Digits.size();
    if (std::from_chars(Begin, End, Result.Threads).ptr != End || Result.Threads == 0 ||
        Result.Threads > MaxThreads)
      throw FatalError{concat("parloop: error: PARLOOP_THREADS is '", Threads,
                              "'; it must be a number from 1 to ", MaxThreads)};
  }
  if (trim(Set).empty())
    return Result;
  using enum InstructionSet;
  for (InstructionSet Limit : {Baseline, Fast, Widest})
    if (trim(Set) == nameOf(Limit))
      return {Result.Threads, Limit};
  throw FatalError{concat("parloop: error: PARLOOP_CPU is '", Set, "'; valid values are ",
                          nameOf(Baseline), ", ", nameOf(Fast), " and ", nameOf(Widest))};
}

static std::string readSmallFile(const std::string &Path) {
  int File = open(Path.c_str(), O_RDONLY | O_CLOEXEC);
  if (File < 0)
    return {};
  char Text[4096];
  ssize_t Size = read(File, Text, sizeof Text);
  close(File);
  return {Text, static_cast<std::size_t>(std::max<ssize_t>(Size, 0))};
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
      unsigned Quota = parseQuota(Unified ? readSmallFile(Folder + "/cpu.max")
                                          : readSmallFile(Folder + "/cpu.cfs_quota_us") +
                                                readSmallFile(Folder + "/cpu.cfs_period_us"));
      if (Quota != 0 && (Tightest == 0 || Quota < Tightest))
        Tightest = Quota;
      if (Group.size() <= 1 || Group[0] != '/')
        break;
    }
  }
  return Tightest;
}

// The main thread's mask stands for the process, since the caller may have been pinned.
static long processorsOf(pid_t Process) {
  cpu_set_t Allowed;
  return sched_getaffinity(Process, sizeof Allowed, &Allowed) == 0 ? CPU_COUNT(&Allowed)
                                                                   : sysconf(_SC_NPROCESSORS_ONLN);
}

unsigned usableProcessors(unsigned Ranks) {
  long Own = processorsOf(getpid());
  // The launcher has all the job's processors, whether or not it has bound each rank to a part.
  long All = Ranks == 1 ? Own : std::max(Own, processorsOf(getppid()));
  if (unsigned Quota = processorQuota(readSmallFile("/proc/self/cgroup"), "/sys/fs/cgroup"))
    All = std::min<long>(All, Quota);
  return std::clamp<long>(std::min(Own, All / Ranks), 1, MaxThreads);
}

} // namespace parloop::runtime::cpu

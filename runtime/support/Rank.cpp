#include "runtime/support/Rank.h"
#include "runtime/support/Text.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <set>

namespace parloop::runtime {

static unsigned numberIn(const char *Name, unsigned Otherwise) {
  const char *Text = secure_getenv(Name);
  return Text && *Text >= '0' && *Text <= '9' ? std::strtoul(Text, nullptr, 10) : Otherwise;
}

/// Slurm lists the tasks of each node in turn, as in `4(x2),3`.
static unsigned slurmTasksHere() {
  unsigned long Node = numberIn("SLURM_NODEID", 0);
  for (const char *Item = secure_getenv("SLURM_STEP_TASKS_PER_NODE"); Item;) {
    char *Rest = nullptr;
    unsigned long Tasks = std::strtoul(Item, &Rest, 10);
    unsigned long Nodes =
        std::strncmp(Rest, "(x", 2) == 0 ? std::strtoul(Rest + 2, nullptr, 10) : 1;
    if (Node < Nodes)
      return Tasks;
    Node -= Nodes;
    Item = std::strchr(Rest, ',');
    Item = Item ? Item + 1 : nullptr;
  }
  return 1;
}

Rank Rank::read() {
  // The first that is set wins, since mpirun may run inside a Slurm job.
  constexpr const char *Launchers[][4] = {
      {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_RANK",
       "OMPI_COMM_WORLD_LOCAL_SIZE"},
      {"MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE", "MV2_COMM_WORLD_LOCAL_RANK",
       "MV2_COMM_WORLD_LOCAL_SIZE"},
      {"PMI_RANK", "PMI_SIZE", "MPI_LOCALRANKID", "MPI_LOCALNRANKS"}};
  Rank Own = {numberIn("SLURM_PROCID", 0), numberIn("SLURM_STEP_NUM_TASKS", 1),
              numberIn("SLURM_LOCALID", 0), slurmTasksHere()};
  for (const auto &[Index, Count, LocalIndex, LocalCount] : Launchers) {
    if (secure_getenv(LocalIndex)) {
      Own = {numberIn(Index, numberIn(LocalIndex, 0)), numberIn(Count, 1), numberIn(LocalIndex, 0),
             numberIn(LocalCount, 1), LocalIndex};
      break;
    }
  }
  Own.LocalCount = std::max({Own.LocalCount, Own.LocalIndex + 1, 1U});
  Own.Count = std::max({Own.Count, Own.Index + 1, Own.LocalCount});
  return Own;
}

Rank::Neighbours Rank::findNeighbours(const cpu_set_t &Own) const {
  if (LocalCount == 1)
    return {};
  std::string Key = '\0' + concat(Variable, "=");
  // A wrapper script has the same index as its program, and so counts once.
  std::set<unsigned long> Living = {LocalIndex}, Sharing = Living;
  std::error_code Error;
  for (std::filesystem::directory_iterator Next("/proc", Error), End; Next != End;
       Next.increment(Error)) {
    auto Process = static_cast<pid_t>(std::strtol(Next->path().filename().c_str(), nullptr, 10));
    std::string Variables = Process > 0 ? '\0' + readFile(Next->path() / "environ") : "";
    std::size_t Found = Variables.find(Key);
    if (Found == std::string::npos)
      continue;
    unsigned long Other = std::strtoul(&Variables[Found + Key.size()], nullptr, 10);
    cpu_set_t Common;
    if (Other >= LocalCount || sched_getaffinity(Process, sizeof Common, &Common) != 0)
      continue;
    Living.insert(Other);
    CPU_AND(&Common, &Common, &Own);
    if (CPU_COUNT(&Common) != 0)
      Sharing.insert(Other);
  }
  return {static_cast<unsigned>(Living.size()), static_cast<unsigned>(Sharing.size())};
}

std::string Rank::ownFile(const std::string &Pattern) const {
  std::string Path = replaceAll(Pattern, "%r", concat(Index));
  if (Count == 1 || Path != Pattern || Path.empty() || Path.starts_with("/dev/") ||
      Path.find("%p") != std::string::npos)
    return Path;
  std::filesystem::path Name = Path;
  return Name.replace_extension(concat(".", Index, Name.extension().string()));
}

} // namespace parloop::runtime

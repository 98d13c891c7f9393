// This process's place in a job that mpirun or Slurm has started.
#ifndef PARLOOP_RUNTIME_SUPPORT_RANK_H
#define PARLOOP_RUNTIME_SUPPORT_RANK_H

#include <sched.h>
#include <string>

namespace parloop::runtime {

struct Rank {
  /// From the variables that Open MPI, MPICH and its relatives, and srun set.
  static Rank read();

  /// Puts the rank in place of `%r`. In a job of several, adds it to a name that would be shared.
  std::string ownFile(const std::string &Pattern) const;

  /// Both count this rank too.
  struct Neighbours {
    unsigned Living = 1;
    unsigned Sharing = 1; ///< Those that may run on some of this one's processors.
  };
  /// Looks for the other ranks among the machine's processes. The variables alone mislead: a shell
  /// under `srun` passes them on to programs that run alone.
  Neighbours findNeighbours(const cpu_set_t &Own) const;

  unsigned Index = 0, Count = 1;
  /// Among the ranks on this machine.
  unsigned LocalIndex = 0, LocalCount = 1;
  /// The variable that gave LocalIndex.
  const char *Variable = "SLURM_LOCALID";
};

} // namespace parloop::runtime

#endif

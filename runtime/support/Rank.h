// This process's place in a job that mpirun or Slurm has started.
#ifndef PARLOOP_RUNTIME_SUPPORT_RANK_H
#define PARLOOP_RUNTIME_SUPPORT_RANK_H

#include <string>

namespace parloop::runtime {

struct Rank {
  /// From the variables that Open MPI, MPICH and its relatives, and srun set.
  static Rank read();

  /// Puts the rank in place of `%r`. In a job of several, adds it to a name that would be shared.
  std::string ownFile(const std::string &Pattern) const;

  unsigned Index = 0, Count = 1;
  /// Among the ranks on this machine.
  unsigned LocalIndex = 0, LocalCount = 1;
};

} // namespace parloop::runtime

#endif

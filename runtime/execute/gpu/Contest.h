// Times kernels that the guesses cannot tell apart, on the launches that the program makes anyway.
#ifndef PARLOOP_RUNTIME_EXECUTE_GPU_CONTEST_H
#define PARLOOP_RUNTIME_EXECUTE_GPU_CONTEST_H

#include <cstdint>
#include <vector>

namespace parloop::runtime {

/// Among rivals that give the same bits, for launches with the same counts. Rival 0 is the guess.
class Contest {
public:
  struct Turn {
    std::size_t Rival = 0;
    /// The launch should wait for its kernels, and report their time.
    bool IsTimed = false;
  };

  explicit Contest(std::size_t Rivals) : Seconds(Rivals, 0) {}

  /// What the next launch is to do.
  Turn next();
  void report(Turn Taken, double Measured);

private:
  /// The quickest so far of each rival; 0 before it has run.
  std::vector<double> Seconds;
  std::size_t Leader = 0, Timings = 0;
  std::uint64_t Launches = 0;
};

} // namespace parloop::runtime

#endif

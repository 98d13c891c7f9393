// Fuses neighbouring loops as they are launched, wherever they stand in the program.
//
// In a fused kernel, each group takes a short range of iterations through one loop after another,
// with a barrier in between, so that a loop finds in the cache what the last has touched. Each loop
// keeps its own code, and so its bits. That is right if no two loops conflict in different
// iterations.
#ifndef PARLOOP_RUNTIME_DRIVERS_CUDA_FUSER_H
#define PARLOOP_RUNTIME_DRIVERS_CUDA_FUSER_H

#include "runtime/drivers/cuda/Command.h"
#include "runtime/drivers/cuda/PtxFusion.h"

#include <chrono>
#include <functional>
#include <map>

namespace parloop::runtime::cuda {

/// Watches for *chains*: consecutive kernels that may be fused. It builds one that is worth it, and
/// from then on holds back its start until the rest arrives.
class Fuser {
public:
  /// Gives a kernel without a handle if it fails.
  using Builder = std::function<Kernel(std::span<const FusedPart>)>;
  /// Gets the launches, in order.
  using Sink = std::function<void(Command, bool IsBrief)>;

  Fuser(Builder Build, Sink Send) : Build(std::move(Build)), Send(std::move(Send)) {}
  Fuser(const Fuser &) = delete;

  void add(Command Next, const Kernel &Code, const Forecast &Expected);
  /// Ends the chain.
  void flush();

private:
  using Clock = std::chrono::steady_clock;
  /// What is known of one sequence of kernels.
  struct History {
    History *Shorter = nullptr;
    std::map<Handle, History> Longer = {};
    FusedPart Last = {};
    std::size_t Arguments = 0; ///< Of all the kernels.
    Kernel Fused = {};
    bool WasTried = false;
    /// It is the start of a longer sequence that has been fused.
    bool LeadsOn = false;
    /// The seconds that fusing it would have saved so far.
    double Gain = 0;
    /// Holding it has left the device idle, so it is not held the next few times.
    unsigned Skips = 0, Penalty = 1;
  };
  struct Link {
    Command Launch; ///< It has no arguments once it has been sent.
    Forecast Expected;
    History *Past;
    /// It touches bytes that an earlier link does.
    bool Shares;
  };

  bool joins(const Command &Next, const Sweep &Own, bool &Shares) const;
  bool isBrief() const;
  bool hasPaused();
  void sendHeld();
  void sendFused(std::span<const Link> Links);
  void close();
  void build(History &Whole);

  Builder Build;
  Sink Send;
  History Root;
  std::size_t Histories = 0;
  std::vector<Link> Chain;
  /// How many links have been sent on. The chain goes on after that, to be learned.
  std::size_t Sent = 0;
  Clock::time_point LastArrival;
  /// To be built before the next chain starts.
  History *Wanted = nullptr;
  /// What building may still cost. It earns what fusing saves.
  double Allowance = 0.1;
};

} // namespace parloop::runtime::cuda

#endif

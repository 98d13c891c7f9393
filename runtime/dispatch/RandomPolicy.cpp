#include "runtime/dispatch/RandomPolicy.h"

namespace parloop::runtime {

namespace {

/// Hands the launch to a device after its first chunk.
class Handover final : public Courtesy {
public:
  Handover(Router &Routes, Accelerator &Target, Attempt &Call, double SecondsToBeat)
      : Courtesy(Call), Routes(Routes), Target(Target), SecondsToBeat(SecondsToBeat) {
    MayTakeOver = true;
    Period = 0;
  }

  bool wantsPause(double Fraction, double Seconds) override {
    return Courtesy::wantsPause(Fraction, Seconds) || MayTakeOver;
  }

  bool pause(std::optional<Iterations> Rest) override {
    Courtesy::pause(Rest);
    if (!std::exchange(MayTakeOver, false) || !Rest)
      return false;
    Request Work = Call.remainder(*Rest);
    Work.setTrial(SecondsToBeat);
    if (std::optional<Outcome> Ran = Routes.tryGpu(Target, Call, Work); Ran && !Ran->Declined)
      return true;
    // A driver for the CPU must not be running a kernel when the program ends.
    if (!Target.Driver->Info.IsGpu)
      Target.claim(/*IsExiting=*/false);
    return false;
  }

private:
  Router &Routes;
  Accelerator &Target;
  double SecondsToBeat;
};

} // namespace

bool runAtRandom(Router &Routes, Gpus &Devices, Attempt &Call, std::uint64_t Draw) {
  std::vector<Accelerator *> All;
  for (const Backend &Kind : Devices.list().Backends)
    if (!Devices.isInherited() && !Devices.isExiting())
      for (const auto &Target : Devices.list().of(Kind))
        All.push_back(Target.get());
  auto Pick = [&](std::uint64_t Count) { return std::exchange(Draw, Draw / Count) % Count; };
  std::uint64_t Way = Pick(4);
  if (Way == 0)
    return false;
  if (Way == 1 || All.empty()) {
    Routes.runOnCpu(Call);
  } else if (Way == 2 || !Call.Plan.IsResumable || !Call.Marked.runsOn(abi::Target::Cpu)) {
    Routes.runOnNamed(*All[Pick(All.size())], Call);
  } else {
    // No trial, one that the device is sure to win, and one that it is sure to lose.
    constexpr double Deadlines[] = {0, 1e9, 1e-9};
    Accelerator &Target = *All[Pick(All.size())];
    Handover Watcher(Routes, Target, Call, Deadlines[Pick(3)]);
    Routes.runOnCpu(Call, &Watcher);
  }
  return true;
}

} // namespace parloop::runtime

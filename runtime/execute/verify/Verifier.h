#ifndef PARLOOP_RUNTIME_EXECUTE_VERIFY_VERIFIER_H
#define PARLOOP_RUNTIME_EXECUTE_VERIFY_VERIFIER_H

#include "runtime/execute/verify/Verification.h"

namespace parloop::runtime {

/// Sends a thread's results to \p Sink, and not to the program, for its lifetime.
class Withholding {
public:
  Withholding(Residency &Data, HeldResults &Sink) : Data(Data) { Data.Withheld = &Sink; }
  Withholding(const Withholding &) = delete;
  ~Withholding() { Data.Withheld = nullptr; }

private:
  Residency &Data;
};

/// Runs a launch on another executor so that its results, outputs included, go to a Verification
/// and not to the program.
class Verifier final : public Executor {
public:
  Verifier(Executor &Inner, Verification &Check) : Inner(Inner), Check(Check) {}

  Outcome run(Request &Call) override {
    Withholding Scope(Call.Data, Check.Results);
    Outcome Ran = Inner.run(Call);
    Call.storeOutputs(Call.Status);
    Call.Data.claim(RangeSet(Call.Data.present()), Intent::Write, Call.Marked.cause());
    Check.Device = Ran.Device;
    return Ran;
  }

private:
  Executor &Inner;
  Verification &Check;
};

} // namespace parloop::runtime

#endif

#ifndef PARLOOP_RUNTIME_DISPATCH_REPORTER_H
#define PARLOOP_RUNTIME_DISPATCH_REPORTER_H

#include "runtime/dispatch/Chooser.h"
#include "runtime/dispatch/Settings.h"

namespace parloop::runtime {

/// Counts launches in the profile, and tells the user what the settings ask for.
class Reporter {
public:
  using Printer = std::function<void(std::string Line)>;
  /// The bytes that a loop has sent and fetched so far.
  using Copied = std::pair<std::uint64_t, std::uint64_t>;

  /// The loop that a report is about.
  struct Subject {
    Subject(LoopRecord &Record, bool Quiet, bool RequireParallel)
        : Record(Record), Quiet(Quiet), RequireParallel(RequireParallel) {}
    Subject(const Loop &Marked)
        : Subject(Marked.Record, Marked.Plan.Quiet, Marked.Plan.RequireParallel) {}

    LoopRecord &Record;
    bool Quiet, RequireParallel;
  };

  Reporter(const Settings &Chosen, std::span<const Backend> Backends, Printer Print);

  /// Whether an Outcome needs its texts.
  bool wantsTexts() const { return Records.Timed || Chosen.Log == LogLevel::Launches; }
  static Copied copiedBy(const LoopRecord &Record) {
    return {Record.Used.BytesToDevice, Record.Used.BytesToHost};
  }

  /// A launch has run in parallel. On a driver's device, \p Before is copiedBy() as it began.
  void noteRun(LoopRecord &Record, std::string_view Place, const Outcome &Ran,
               std::optional<Copied> Before, std::optional<Why> Reason = {}) noexcept;
  /// It runs on \p Instead, and not where it should have.
  void noteDetour(Subject Marked, std::string_view Instead, std::string_view Problems) noexcept;
  /// Likewise for a call of the library: it runs on the CPU's threads, or sequentially.
  void noteDetour(LoopRecord &Record, std::string_view Problems);
  void noteSequential(LoopRecord &Record, std::string_view Cause);
  /// It cannot run in parallel. Throws FatalError if it was compiled to require that.
  void noteRefusal(Subject Marked, std::string_view Reason);
  /// A stage of a search has run on \p Place until it met the exit \p Reason.
  void noteStop(Subject Marked, std::string_view Place, std::string_view Reason);
  /// The original loop runs, since \p Asker or `auto` wants it so.
  void noteSequential(Subject Marked, std::string_view Asker);
  void noteOriginal(Subject Marked, Why Reason);
  /// What verification has to say of a launch that passed. Only a loop's first is printed.
  void noteRemark(LoopRecord &Record, std::string_view Remark);
  /// Says which loops PARLOOP_DEVICE names in vain.
  void reportUnusedExceptions() const;

  Profile Records;

private:
  void warn(Subject Marked, std::string_view Message);
  void log(const LoopRecord &Record, const auto &...Parts);

  const Settings &Chosen;
  Printer Print;
};

} // namespace parloop::runtime

#endif

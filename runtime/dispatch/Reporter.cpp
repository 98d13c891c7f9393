#include "runtime/dispatch/Reporter.h"
#include "runtime/device/DeviceList.h"

namespace parloop::runtime {

Reporter::Reporter(const Settings &Chosen, std::span<const Backend> Backends, Printer Print)
    : Chosen(Chosen), Print(std::move(Print)) {
  Records.Traced = !Chosen.Outputs.Trace.empty();
  Records.Timed = Chosen.isTimed();
  for (const Backend &Kind : Backends)
    Records.Places.push_back(Kind.Name);
  Records.Places.insert(Records.Places.end(), {CpuLabel, SequentialLabel});
}

void Reporter::warn(Subject Marked, std::string_view Message) {
  if (Chosen.Log != LogLevel::Off && !Marked.Quiet)
    Print(concat(Marked.Record.Used.Place, ": warning: ", Message));
}

void Reporter::log(const LoopRecord &Record, const auto &...Parts) {
  if (Chosen.Log == LogLevel::Launches)
    Print(concat(Record.Used.Place, ": launch: ", Parts...));
}

// The loop has run, so a lack of memory must not make the caller run it again.
void Reporter::noteRun(LoopRecord &Record, std::string_view Place, const Outcome &Ran,
                       std::optional<Copied> Before, std::optional<Why> Reason) noexcept try {
  ++Record.Runs[Place];
  Record.Chunks += Ran.Chunks;
  if (!wantsTexts())
    return;
  if (Reason)
    ++Record.Choices[describe(*Reason)];
  Record.Device = Ran.DeviceText;
  Record.Kernel = Ran.Kernel;
  Record.Grid = Ran.GridText;
  Record.GpuTicks += Ran.Ticks;
  Record.GpuTicksWithIdle += Ran.Ticks / Ran.BusyShare;
  std::string Because = Reason ? concat(", since ", describe(*Reason)) : "";
  if (!Before)
    return log(Record, Ran.DeviceText, ", ", Ran.GridText, Because);
  log(Record, Ran.DeviceText, ", kernel ", Ran.Kernel, ", ",
      Ran.Chunks != 0 ? concat(Ran.Chunks, " chunks of ") : "",
      Ran.Slices > 1 ? concat(Ran.Slices, " slices of ") : "", Ran.GridText, ", ",
      Record.Used.BytesToDevice - Before->first, " bytes to the device, ",
      Record.Used.BytesToHost - Before->second, " bytes to the host",
      Ran.First != 0 ? concat(", after ", Ran.First, " iterations on cpu") : "", Because);
} catch (const std::bad_alloc &) { // NOLINT(bugprone-empty-catch)
}

void Reporter::noteDetour(Subject Marked, std::string_view Instead,
                          std::string_view Problems) noexcept try {
  Marked.Record.noteFallback(Problems);
  if (!std::exchange(Marked.Record.ToldNextDevice, true))
    warn(Marked, concat("loop runs on ", Instead, " instead: ", Problems));
} catch (const std::bad_alloc &) { // NOLINT(bugprone-empty-catch): as in noteRun.
}

void Reporter::noteDetour(LoopRecord &Record, std::string_view Problems) {
  Record.noteFallback(Problems);
  if (!std::exchange(Record.ToldNextDevice, true) && Chosen.Log != LogLevel::Off)
    Print(concat(Record.Used.Place, ": warning: it runs on ", CpuLabel, " instead: ", Problems));
}

void Reporter::noteSequential(LoopRecord &Record, std::string_view Cause) {
  ++Record.Runs[SequentialLabel];
  log(Record, "sequential: ", Cause);
}

void Reporter::noteRefusal(Subject Marked, std::string_view Reason) {
  if (Marked.RequireParallel)
    throw FatalError{concat(Marked.Record.Used.Place, ": error: loop runs sequentially: ", Reason,
                            " [require-parallel]")};
  ++Marked.Record.Runs[SequentialLabel];
  Marked.Record.noteFallback(Reason);
  if (!std::exchange(Marked.Record.ToldSequential, true))
    warn(Marked, concat("loop runs sequentially: ", Reason));
  log(Marked.Record, "sequential: ", Reason);
}

void Reporter::noteStop(Subject Marked, std::string_view Place, std::string_view Reason) {
  ++Marked.Record.Runs[Place];
  log(Marked.Record, Place, ", until ", Reason);
}

void Reporter::noteSequential(Subject Marked, std::string_view Asker) {
  ++Marked.Record.Runs[SequentialLabel];
  log(Marked.Record, "sequential: ", Asker, " asks for it");
}

void Reporter::noteOriginal(Subject Marked, Why Reason) {
  ++Marked.Record.Runs[SequentialLabel];
  if (Records.Timed)
    ++Marked.Record.Choices[describe(Reason)];
  log(Marked.Record, "the original loop, since ", describe(Reason));
}

void Reporter::noteRemark(LoopRecord &Record, std::string_view Remark) {
  if (!Remark.empty() && Chosen.Log != LogLevel::Off &&
      !std::exchange(Record.ToldVerification, true))
    Print(concat(Record.Used.Place, ": note: ", Remark));
}

void Reporter::reportUnusedExceptions() const {
  for (const LoopDevice &Exception : Chosen.Exceptions)
    if (Chosen.Log != LogLevel::Off && std::ranges::none_of(Records.Loops, [&](const auto &Entry) {
          return Exception.matches(Entry.first.first, Entry.first.second);
        }))
      Print(concat("parloop: warning: PARLOOP_DEVICE names ", Exception.File,
                   Exception.Line != 0 ? concat(":", Exception.Line) : "",
                   ", but no loop there was launched"));
}

} // namespace parloop::runtime

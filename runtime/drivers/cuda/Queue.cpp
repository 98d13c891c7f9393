#include "runtime/drivers/cuda/Queue.h"

namespace parloop::runtime::cuda {

/// Starting a graph costs as much as a few launches, which this many kernels share.
static constexpr std::size_t UsualBatch = 32;

Queue::Queue(const Api &Cu, Handle Stream, Fuser::Builder Build)
    : Cu(Cu), Stream(Stream),
      Chains(std::move(Build),
             [this](Command Next, bool IsBrief) { gather(std::move(Next), IsBrief); }),
      Replays(Cu) {}

void Queue::attempt(const auto &Work) {
  try {
    if (!Failure)
      Work();
  } catch (const DeviceError &Error) {
    Failure = DeviceError{Error.Reason};
  } catch (const std::bad_alloc &) {
    Failure = DeviceError{"no host memory"};
  }
}

bool Queue::add(const Kernel &Code, const Grid &Threads, std::span<const Argument> Arguments,
                const Forecast &Expected) {
  if (!Expected.isBrief() && !Expected.Fusible)
    return false;
  Command Next = {Code.Handle, Code.StartsEarly, {}, std::vector<std::uint64_t>(Arguments.size())};
  std::ranges::copy(Threads.Groups, Next.Size.Groups.begin());
  std::ranges::copy(Threads.Shape, Next.Size.Shape.begin());
  std::ranges::transform(Arguments, Next.Arguments.begin(), &Argument::Bits);
  attempt([&] { Chains.add(std::move(Next), Code, Expected); });
  return true;
}

Handle Queue::flushed(std::nothrow_t) noexcept {
  attempt([&] {
    Chains.flush();
    submit();
  });
  return Stream;
}

Handle Queue::flushed() {
  flushed(std::nothrow);
  if (Failure)
    throw DeviceError(*Failure);
  return Stream;
}

// A batch ends where its first launch comes again, or failing that its first kernel. The next is
// then likely to be the same, even if the program swaps its arrays at each step.
void Queue::gather(Command Next, bool IsBrief) {
  if (!IsBrief) {
    submit();
    return launch(Next);
  }
  std::size_t Count = Gathered.size();
  if ((Count >= UsualBatch && Next == Gathered[0]) ||
      (Count >= 2 * UsualBatch && Next.Function == Gathered[0].Function) || Count >= 4 * UsualBatch)
    submit();
  Gathered.push_back(std::move(Next));
}

void Queue::submit() {
  if (!Replays.replay(Gathered, Stream))
    for (const Command &Next : Gathered)
      launch(Next);
  Gathered.clear();
}

void Queue::launch(const Command &Next) {
  Cu.launch(Next.call(Pointers), Stream, Next.StartsEarly);
}

} // namespace parloop::runtime::cuda

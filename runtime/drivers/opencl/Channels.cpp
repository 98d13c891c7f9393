#include "runtime/drivers/opencl/Channels.h"

#include <utility>

namespace parloop::runtime::opencl {

double secondsOf(const Api &Cl, cl_event Event) {
  cl_ulong Start = 0, End = 0;
  Cl.GetEventProfilingInfo(Event, CL_PROFILING_COMMAND_START, sizeof Start, &Start, nullptr);
  Cl.GetEventProfilingInfo(Event, CL_PROFILING_COMMAND_END, sizeof End, &End, nullptr);
  return 1e-9 * static_cast<double>(End - Start);
}

/// How many of the first strips are the rows of one rectangle. Another must follow the last of
/// them, so that the buffer also holds what lies between its rows, as some drivers demand.
static std::size_t countRows(std::span<const Strip> Strips) {
  std::size_t Rows = 0;
  for (; Rows + 1 < Strips.size(); ++Rows) {
    const Strip &Row = Strips[Rows], &Next = Strips[Rows + 1];
    if (Next.Memory.Handle != Row.Memory.Handle || Row.Size != Strips[0].Size ||
        Next.Offset < Row.Offset + Row.Size ||
        Next.Offset - Row.Offset != Strips[1].Offset - Strips[0].Offset ||
        Next.Position - Row.Position != Strips[1].Position - Strips[0].Position)
      break;
  }
  return Rows;
}

namespace {

class OpenCLChannel final : public Channel {
public:
  OpenCLChannel(const Api &Cl, cl_context Context, cl_command_queue Queue, std::uint64_t Size,
                bool Timed)
      : Cl(Cl), Queue(Queue), Timed(Timed) {
    cl_int Code = CL_SUCCESS;
    cl_mem Memory = Cl.CreateBuffer(Context, CL_MEM_ALLOC_HOST_PTR, Size, nullptr, &Code);
    check(Code, "allocate pinned memory");
    Pinned = Cl.EnqueueMapBuffer(Queue, Memory, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, Size, 0,
                                 nullptr, nullptr, &Code);
    if (Code != CL_SUCCESS)
      Cl.ReleaseMemObject(Memory);
    check(Code, "map pinned memory");
  }

  char *data() override { return static_cast<char *>(Pinned); }

  void startSend(std::span<const Strip> To) override {
    start(To, Cl.EnqueueWriteBuffer, Cl.EnqueueWriteBufferRect, "copy to the device");
  }

  void startFetch(std::span<const Strip> From) override {
    start(From, Cl.EnqueueReadBuffer, Cl.EnqueueReadBufferRect, "copy from the device");
  }

  void wait() override {
    if (Pending.empty())
      return;
    cl_int Code = Cl.WaitForEvents(Pending.size(), Pending.data());
    for (cl_event Event : Pending) {
      if (Code == CL_SUCCESS && Timed)
        BusSeconds += secondsOf(Cl, Event);
      Cl.ReleaseEvent(Event);
    }
    Pending.clear();
    check(Code, "finish a copy");
  }

private:
  void start(std::span<const Strip> Strips, auto CopyRange, auto CopyRectangle,
             const char *Action) {
    Pending.reserve(Strips.size());
    while (!Strips.empty()) {
      const Strip &S = Strips[0];
      std::size_t Rows = std::max<std::size_t>(countRows(Strips), 1);
      cl_event Event = nullptr;
      if (Rows == 1) {
        check(CopyRange(Queue, memoryOf(S.Memory), CL_FALSE, S.Offset, S.Size, data() + S.Position,
                        0, nullptr, &Event),
              Action);
      } else {
        std::size_t There[] = {S.Offset, 0, 0}, Here[3] = {}, Shape[] = {S.Size, Rows, 1};
        check(CopyRectangle(Queue, memoryOf(S.Memory), CL_FALSE, There, Here, Shape,
                            Strips[1].Offset - S.Offset, 0, Strips[1].Position - S.Position, 0,
                            data() + S.Position, 0, nullptr, &Event),
              Action);
      }
      Pending.push_back(Event);
      Strips = Strips.subspan(Rows);
    }
    Cl.Flush(Queue);
  }

  const Api &Cl;
  cl_command_queue Queue;
  bool Timed;
  void *Pinned = nullptr;
  std::vector<cl_event> Pending;
};

} // namespace

std::unique_ptr<Channel> makeChannel(const Api &Cl, cl_context Context, cl_command_queue Queue,
                                     std::uint64_t Size, bool Timed) {
  return std::make_unique<OpenCLChannel>(Cl, Context, Queue, Size, Timed);
}

} // namespace parloop::runtime::opencl

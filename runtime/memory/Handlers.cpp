#include "runtime/memory/Handlers.h"
#include "runtime/memory/FollowedCode.h"
#include "runtime/memory/Libraries.h"

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdlib>

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): null where absent.
extern "C" [[gnu::weak, gnu::visibility("default")]] void __sanitizer_set_report_path(const char *);
extern "C" [[gnu::weak, gnu::visibility("default")]] int Py_IsInitialized();
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

namespace parloop::runtime {

constinit std::atomic<std::uint64_t> HandlerInstallations;

/// Null if the signal is ignored or has its default action.
static void *handlerOf(int Signal) {
  struct sigaction Action = {};
  if (sigaction(Signal, nullptr, &Action) != 0 || Action.sa_handler == SIG_IGN)
    return nullptr;
  return reinterpret_cast<void *>(Action.sa_handler);
}

/// A sanitizer is linked into the executable, so its handlers cannot be told by their address. It
/// installs them before any library's constructor runs.
static const auto SanitizerHandlers = [] {
  constexpr std::array Faults = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT};
  std::array<void *, Faults.size()> Handlers = {};
  if (__sanitizer_set_report_path)
    std::ranges::transform(Faults, Handlers.begin(), handlerOf);
  return Handlers;
}();

/// Whether it is part of the system, Python or MPI, and so knows nothing of the program's data.
static bool isForeign(const link_map &Library) {
  if (mentions(Library, "parloop_bind"))
    return false;
  std::string_view Path = Library.l_name;
  constexpr std::string_view Folders[] = {"/lib/", "/lib64/", "/usr/lib/", "/usr/lib64/"};
  return std::ranges::any_of(Folders, [&](auto Folder) { return Path.starts_with(Folder); }) ||
         &Library == libraryOf(reinterpret_cast<void *>(Py_IsInitialized)) ||
         isNamed(Library, {"libmpi", "libopen-pal", "libucs.", "libfabric.", "libpsm",
                           "libinfinipath", "libgfortran", "libclang_rt."});
}

static bool isIntrusive(void *Handler) {
  if (!Handler || std::ranges::count(SanitizerHandlers, Handler) != 0)
    return false;
  // These lie in the C library, but run the program's exit handlers.
  if (Handler == reinterpret_cast<void *>(std::exit) ||
      Handler == reinterpret_cast<void *>(std::quick_exit))
    return true;
  if (prefixWith(abi::Prefix::IsHarmlessHandler, Handler))
    return false;
  const link_map *Library = libraryOf(Handler);
  return !Library || !isForeign(*Library);
}

bool hasIntrusiveHandler(int Signal) { return isIntrusive(handlerOf(Signal)); }

bool hasIntrusiveHandler() {
  // Such a program asks after every launch, so the search starts where it last succeeded.
  static std::atomic<int> First = 0;
  for (int Step = 0, Start = First; Step < NSIG - 1; ++Step) {
    int Index = (Start + Step) % (NSIG - 1);
    if (hasIntrusiveHandler(Index + 1)) {
      First = Index;
      return true;
    }
  }
  return false;
}

} // namespace parloop::runtime

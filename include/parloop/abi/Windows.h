#ifndef PARLOOP_ABI_WINDOWS_H
#define PARLOOP_ABI_WINDOWS_H

namespace parloop::abi {

/// The rows of Task::Windows, each of which has a window for each base. Objects behind pointers may
/// lie on the stack, on the heap, and on both sides of an output, so a read of a paged base that
/// misses its first window tries the others.
inline constexpr unsigned NativeWindowRows = 4;

} // namespace parloop::abi

#endif

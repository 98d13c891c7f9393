// The one function that compiled programs call.
#ifndef PARLOOP_ABI_LAUNCH_H
#define PARLOOP_ABI_LAUNCH_H

#include <cstdint>

/// Tries to run a marked loop on a device.
///
/// \p Plan is an encoded parloop::abi::Plan, with no particular alignment. \p Slots holds the
/// addresses and values that the loop captures; the launch may update the values.
///
/// Returns nonzero if the loop has run. Returns zero, with no byte of the program changed, if the
/// caller must run the original loop. Leaves `errno` and the floating-point environment as they
/// were.
// NOLINTNEXTLINE(readability-identifier-naming): a C symbol.
extern "C" int parloop_launch(const char *Plan, std::uint64_t *Slots) noexcept;

#endif

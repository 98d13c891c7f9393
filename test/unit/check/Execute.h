// Runs a trace on numbers. It shares no code with the launch check, for which it is the oracle.
#ifndef PARLOOP_TEST_UNIT_CHECK_EXECUTE_H
#define PARLOOP_TEST_UNIT_CHECK_EXECUTE_H

#include "test/unit/check/Trace.h"

#include <optional>
#include <random>

namespace parloop::runtime::test {

struct Event {
  std::uint32_t Access;
  std::uint64_t Address;
  unsigned GridDepth;
  std::array<std::uint64_t, abi::MaxGridLevels> Counters;
};

/// The accesses of one possible run, or nothing if it is too long. \p Random supplies whatever the
/// plan leaves open.
std::optional<std::vector<Event>> execute(const abi::Plan &Plan, std::vector<std::uint64_t> Values,
                                          std::mt19937_64 &Random);

} // namespace parloop::runtime::test

#endif

// What the tests of hand-written traces share.
#ifndef PARLOOP_TEST_UNIT_CHECK_VERDICT_H
#define PARLOOP_TEST_UNIT_CHECK_VERDICT_H

#include "test/unit/check/Trace.h"

#include <gtest/gtest.h>

namespace parloop::runtime::test {

/// Too far apart for any index in these tests to reach from one to another.
inline constexpr Array A = {0x7f10'0000'0000}, B = {0x7f20'0000'0000}, C = {0x7f30'0000'0000};

enum Verdict { Independent, Unproved, Dependent };

inline Verdict verdictOf(const Findings &Found) {
  if (Found.Conflicts.empty())
    return Independent;
  return std::ranges::any_of(Found.Conflicts, &Conflict::Proved) ? Dependent : Unproved;
}

/// Runs a test with each type that people count in.
class EachCounterType : public testing::TestWithParam<Type> {
protected:
  /// Checks the loop `for (i = 0; i < Count; ++i) Body(T, i)`.
  Findings check(std::uint64_t Count, auto Body) {
    Trace T;
    Body(T, T.grid(Count, GetParam()));
    return T.check();
  }
  Verdict verdict(std::uint64_t Count, auto Body) { return verdictOf(check(Count, Body)); }
};

inline std::string nameOfType(const testing::TestParamInfo<Type> &Info) {
  return (abi::isSigned(Info.param) ? "I" : "U") + std::to_string(8 * abi::sizeOf(Info.param));
}

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a name.
#define FOR_EACH_COUNTER_TYPE(Suite)                                                               \
  using Suite = EachCounterType;                                                                   \
  INSTANTIATE_TEST_SUITE_P(, Suite, testing::Values(Type::I32, Type::U32, Type::I64, Type::U64),   \
                           nameOfType)
// NOLINTEND(bugprone-macro-parentheses)

} // namespace parloop::runtime::test

#endif

#ifndef PARLOOP_TEST_UNIT_CHECK_RANDOMTRACE_H
#define PARLOOP_TEST_UNIT_CHECK_RANDOMTRACE_H

#include "test/unit/check/Trace.h"

#include <random>

namespace parloop::runtime::test {

/// Fills an empty trace with a small loop nest whose accesses crowd into a few hundred bytes.
void generateTrace(Trace &T, std::mt19937_64 &Random);

} // namespace parloop::runtime::test

#endif

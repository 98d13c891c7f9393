// How much time LLVM may spend on each routine, by how much of a launch's time that can take.
#ifndef PARLOOP_COMPILER_CPU_EFFORT_H
#define PARLOOP_COMPILER_CPU_EFFORT_H

#include "compiler/cpu/Schedule.h"

namespace parloop::cpu {

enum class Effort : uint8_t {
  Full,
  Plain, ///< See PlainAttribute.
  Least, ///< Not even the instructions are chosen with care, which takes an eighth of the time.
};

struct Efforts {
  Effort General, FindRanges, Track, Rehearse;
  /// Fast is not compiled a second time, for the widest instructions.
  bool FastIsWidest;
};

Efforts chooseEfforts(const Context &C);

} // namespace parloop::cpu

#endif

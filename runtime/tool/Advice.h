#ifndef PARLOOP_RUNTIME_TOOL_ADVICE_H
#define PARLOOP_RUNTIME_TOOL_ADVICE_H

#include "runtime/tool/Summary.h"

namespace parloop::runtime {

/// What is worth changing and how, a line for each, the costliest first.
std::vector<std::string> advise(const Summary &Run);

/// "12%".
std::string percent(double Part, double Whole);

} // namespace parloop::runtime

#endif

// Decides whether a launch over rows behind pointers can run as the loop's flat form.
#ifndef PARLOOP_RUNTIME_EXECUTE_FLATTEN_H
#define PARLOOP_RUNTIME_EXECUTE_FLATTEN_H

#include "runtime/execute/Executor.h"

namespace parloop::runtime {

/// \p Call as a request for its flat form, if that gives the same results and suits \p Where. Such
/// a request has no conflict and no refusal. \p Always asks for it however small the launch is.
std::optional<Request> flatten(const Request &Call, abi::Target Where, bool Always);

/// Keeps flatten() from giving anything for launches like \p Call.
void stopFlattening(const Request &Call);

/// After a GPU has run what flatten() gave: spares the next launch a look at the tables.
void watchTables(const Request &Call);

/// The flat form of the last launch like \p Call, if it was safe, with its values and findings
/// alone.
std::optional<Request> lastFlattened(const Request &Call);

} // namespace parloop::runtime

#endif

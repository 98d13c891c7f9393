#ifndef PARLOOP_RUNTIME_TOOL_REPORT_H
#define PARLOOP_RUNTIME_TOOL_REPORT_H

#include <string>

namespace parloop::runtime {

/// Tables of the loops in a profile and of the causes of copies, and what to do about them. Throws
/// std::runtime_error, with a sentence that names the file, if it is no profile that we can read.
std::string reportOn(const std::string &Path);

} // namespace parloop::runtime

#endif

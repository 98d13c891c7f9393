#ifndef PARLOOP_RUNTIME_PROFILE_JSON_H
#define PARLOOP_RUNTIME_PROFILE_JSON_H

#include <nlohmann/json.hpp>

namespace parloop::runtime {

using Json = nlohmann::ordered_json;

/// Grows when a field of the profile goes or changes its meaning, but not when one is added.
inline constexpr unsigned ProfileVersion = 1;
inline constexpr const char *ProfileFormat = "parloop-profile";

/// A file name need not be UTF-8.
inline std::string textOf(const Json &Value, int Indent = -1) {
  return Value.dump(Indent, ' ', false, Json::error_handler_t::replace);
}

} // namespace parloop::runtime

#endif

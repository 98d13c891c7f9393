// The texts in a profile's causes that the report must recognise.
#ifndef PARLOOP_RUNTIME_PROFILE_CAUSES_H
#define PARLOOP_RUNTIME_PROFILE_CAUSES_H

#include <string_view>

/// Each may follow the name of a known call or access, and says why it has made data move.
namespace parloop::runtime::because {

inline constexpr std::string_view OtherThreads = ", which another thread or process may notice";
inline constexpr std::string_view ProgramsCode = ", which may run the program's code";
inline constexpr std::string_view Allocator =
    ", with an allocator or new-handler that is not the system's";
inline constexpr std::string_view MappedFile = ", during which a mapped file may change";
inline constexpr std::string_view Format = ", whose format may reach any memory";
inline constexpr std::string_view VeryMany = ", after very many like it";

} // namespace parloop::runtime::because

#endif

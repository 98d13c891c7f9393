// Questions about the executable and the shared libraries that are loaded.
#ifndef PARLOOP_RUNTIME_MEMORY_LIBRARIES_H
#define PARLOOP_RUNTIME_MEMORY_LIBRARIES_H

#include <initializer_list>
#include <link.h>
#include <string_view>

namespace parloop::runtime {

/// The library or executable that holds \p Address; null if there is none.
const link_map *libraryOf(const void *Address);

/// Null if no library exports it. Call it at load time, since it waits for any thread in `dlopen`.
void *findSymbol(const char *Name);

/// Whether its file name, without the folder, begins with one of \p Prefixes.
bool isNamed(const link_map &Library, std::initializer_list<std::string_view> Prefixes);

/// Whether it may import or export \p Symbol. The answer errs towards yes.
bool mentions(const link_map &Library, std::string_view Symbol);

/// Whether any code in the process can call `initstate` or `setstate`, after which `rand` keeps its
/// state in the caller's memory. The C library has no safe way to ask where the state is.
bool mayHaveMovedRandomState();

} // namespace parloop::runtime

#endif

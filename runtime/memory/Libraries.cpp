#include "runtime/memory/Libraries.h"
#include "runtime/support/HostMemory.h"

#include <atomic>
#include <cstring>
#include <dlfcn.h>

namespace parloop::runtime {

const link_map *libraryOf(const void *Address) {
  dl_find_object Object;
  return _dl_find_object(const_cast<void *>(Address), &Object) == 0 ? Object.dlfo_link_map
                                                                    : nullptr;
}

void *findSymbol(const char *Name) {
  void *Address = dlsym(RTLD_DEFAULT, Name);
  dlerror();
  return Address;
}

bool isNamed(const link_map &Library, std::initializer_list<std::string_view> Prefixes) {
  std::string_view Name = Library.l_name;
  Name.remove_prefix(Name.rfind('/') + 1);
  return std::ranges::any_of(Prefixes, [&](auto Prefix) { return Name.starts_with(Prefix); });
}

bool mentions(const link_map &Library, std::string_view Symbol) {
  std::uint64_t Begin = 0, Size = 0;
  for (const ElfW(Dyn) *Entry = Library.l_ld; Entry && Entry->d_tag != DT_NULL; ++Entry) {
    if (Entry->d_tag == DT_STRTAB)
      Begin = Entry->d_un.d_ptr;
    if (Entry->d_tag == DT_STRSZ)
      Size = Entry->d_un.d_val;
  }
  // The loader does not relocate a dynamic section that is read-only.
  if (Begin < Library.l_addr)
    Begin += Library.l_addr;
  // The linker may store a name as the tail of a longer one, so only its end is matched.
  for (const char *Next = pointerTo(Begin), *End = Next + Size; Next < End;) {
    Next = static_cast<const char *>(memmem(Next, End - Next, Symbol.data(), Symbol.size()));
    if (!Next)
      break;
    Next += Symbol.size();
    if (Next < End && *Next == 0)
      return true;
  }
  return false;
}

bool mayHaveMovedRandomState() {
  static std::atomic<bool> Found;
  /// How many libraries had ever been loaded at the last search.
  static std::atomic<std::uint64_t> Searched;
  std::uint64_t Loaded = 0;
  dl_iterate_phdr(
      [](dl_phdr_info *Info, std::size_t, void *Count) -> int {
        *static_cast<std::uint64_t *>(Count) = Info->dlpi_adds;
        if (Found || Info->dlpi_adds == Searched)
          return 1;
        const link_map *Library = libraryOf(Info->dlpi_phdr);
        if (Library && !isNamed(*Library, {"libc.so", "libparloop.so"}) &&
            (mentions(*Library, "initstate") || mentions(*Library, "setstate")))
          Found = true;
        return 0;
      },
      &Loaded);
  Searched = Loaded;
  return Found;
}

} // namespace parloop::runtime

// The parts of parloop_host_object. Each may be called when nothing is left on the device.
#ifndef PARLOOP_RUNTIME_ENTRY_HOOKS_OBJECTS_H
#define PARLOOP_RUNTIME_ENTRY_HOOKS_OBJECTS_H

#include "parloop/abi/Objects.h"
#include "runtime/entry/hooks/Hooks.h"
#include "runtime/profile/Causes.h"

#include <bit>
#include <cstdio>
#include <cstring>

namespace parloop::runtime {

using abi::CxxLibrary;
using abi::Site;

/// A member of an object whose class is not the runtime's to name.
template <typename T> T fieldAt(const void *Object, std::ptrdiff_t Offset) {
  std::array<char, sizeof(T)> Bytes; // NOLINT(bugprone-sizeof-expression)
  std::memcpy(Bytes.data(), static_cast<const char *>(Object) + Offset, Bytes.size());
  return std::bit_cast<T>(Bytes);
}

/// This thread's data, if it has launched since the last barrier. Only then is its Epoch current.
inline Residency *launchedData() {
  Residency *Data = residentData();
  return Data && Data->needsBarrier() && !Data->Hidden.isWatching() ? Data : nullptr;
}

/// Once the hooks since the last launch have taken about as long as a round trip of the data would,
/// this makes that, and leaves the rest of the host's work unchecked. Calls on strings and
/// containers are short, and so lose most to their hooks.
void countHook(Site Where, bool IsForShortCall);

// Heap.cpp
/// Whether \p Function lies in a library that the table describes, and `malloc` does too.
bool isSystemFunction(void *Function);
/// Whether the C++ library can allocate and throw without running the program's code.
bool isCxxRuntimeIntact();

// Synchronization.cpp
/// \p Variable may be null.
void prepareLock(const void *Variable, Site Where);
void notePoll(const void *Variable, std::uint64_t ValueAndSize, Site Where);
void prepareSystemCall(Site Where);
/// Before a call that may wait for another thread or process.
void prepareWait(Site Where);
/// Takes back the private mappings of a file, or with no \p Inode, of all.
void prepareMappedFiles(std::uint64_t Inode, Site Where);
void preparePages(void *Begin, std::uint64_t Size, Intent Why, Site Where);

// Descriptors.cpp
void prepareDescriptor(int Descriptor, bool Reads, Site Where);
void prepareFile(std::FILE *File, bool Reads, Site Where);

// Strings.cpp
/// Prepares the text up to its first zero character, each of which has \p Width bytes. Returns how
/// many bytes come before that one.
std::uint64_t prepareText(const char *Text, Site Where, std::uint64_t Width = 1);
void prepareTextUpTo(const char *Text, char Last, Site Where);
void prepareNumeral(const char *Text, Site Where);
void prepareTokens(char *Text, char **Saved, Site Where);
void prepareLine(char **Block, std::size_t *Size, Site Where);
void prepareEnvironment(Site Where);

// Containers.cpp
void prepareString(const void *String, CxxLibrary Layout, Intent Why, Site Where);
void prepareTreeStep(const void *Node, bool IsForward, Site Where);
void prepareTreeInsertion(const void *Parent, const void *Header, Site Where);
void prepareTreeErasure(const void *Node, const void *Header, Site Where);
void prepareListLinks(const void *Node, bool IsWhole, Site Where);

// Streams.cpp
void prepareStream(void *Stream, CxxLibrary Layout, bool Reads, Site Where);
void noteStreamFilled(void *Stream, CxxLibrary Layout, Site Where);
void prepareSentry(void *Sentry, CxxLibrary Layout, Site Where);
/// Returns false if it may run the program's code.
bool prepareBuffer(void *Buffer, bool Reads, Site Where);
void noteBufferFilled(void *Buffer, Site Where);
bool isPlainStreamBase(void *Base, CxxLibrary Layout);
bool isPlainLocale(void *Locale, CxxLibrary Layout);
bool isPlainCtype(void *Ctype);

// Callbacks.cpp
/// Whether it is where a library's callback returns to the runtime, which then sees to the device.
bool isReturnToCallback(void *Address);

/// The function whose next call is known to need no barrier, though it has no clone.
extern __thread void *VettedCallee [[gnu::tls_model("initial-exec")]];

} // namespace parloop::runtime

#endif

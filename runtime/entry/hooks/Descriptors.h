#ifndef PARLOOP_RUNTIME_ENTRY_HOOKS_DESCRIPTORS_H
#define PARLOOP_RUNTIME_ENTRY_HOOKS_DESCRIPTORS_H

namespace parloop::runtime {

/// Whether writing to \p Descriptor may tell another thread of this process that data is ready, or
/// with \p Reads, whether reading from it may be how another thread tells this one. It errs towards
/// yes, makes system calls, and may change `errno`.
bool mayLinkThreads(int Descriptor, bool Reads);

} // namespace parloop::runtime

#endif

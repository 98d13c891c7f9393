#ifndef PARLOOP_RUNTIME_MEMORY_EXITHANDLERS_H
#define PARLOOP_RUNTIME_MEMORY_EXITHANDLERS_H

namespace parloop::runtime {

/// Whether `exit` may run any of the program's code, other than what parloop_host_destructor has
/// registered. The C library does not show its list of handlers, so the answer is yes if the
/// executable or one of the program's libraries has any means of adding to it.
bool mayRunCodeAtExit();

} // namespace parloop::runtime

#endif

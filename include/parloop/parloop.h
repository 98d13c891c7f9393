/* Keeps arrays on the device while code runs that parloop did not compile, such as a Python
 * interpreter or a file built by GCC. Programs that parloop compiles whole need none of this.
 *
 * Any C or C++ compiler accepts this header. In a program without libparloop, nothing is ever on a
 * device, and these calls do nothing. Each concerns the calling thread only. */
#ifndef PARLOOP_PARLOOP_H
#define PARLOOP_PARLOOP_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* NOLINTBEGIN(readability-identifier-naming) */
#define PARLOOP_OPTIONAL __attribute__((weak, nothrow, visibility("default")))

/* Once a loop has used these bytes, they stay on the device. Until they are released, code that
 * parloop did not compile must call parloop_to_host before it reads them, and parloop_to_device
 * after it writes them; and they must not be freed. Ranges may overlap and be kept twice. */
PARLOOP_OPTIONAL void parloop_keep(const void *address, size_t size);

/* Ends one parloop_keep with the same arguments, and brings the results to the host. */
PARLOOP_OPTIONAL void parloop_release(const void *address, size_t size);

/* Waits for the loops launched so far, and brings their results in this range to the host. */
PARLOOP_OPTIONAL void parloop_to_host(const void *address, size_t size);

/* The host's value of every byte in this range is the right one; the next loop gets it. */
PARLOOP_OPTIONAL void parloop_to_device(const void *address, size_t size);

#undef PARLOOP_OPTIONAL

#define parloop_keep(address, size) (parloop_keep ? parloop_keep(address, size) : (void)0)
#define parloop_release(address, size) (parloop_release ? parloop_release(address, size) : (void)0)
#define parloop_to_host(address, size) (parloop_to_host ? parloop_to_host(address, size) : (void)0)
#define parloop_to_device(address, size)                                                           \
  (parloop_to_device ? parloop_to_device(address, size) : (void)0)
/* NOLINTEND(readability-identifier-naming) */

#ifdef __cplusplus
}
#endif

#endif

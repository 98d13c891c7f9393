/* The optional C interface. Any C or C++ compiler accepts this header, and every function may be
 * called from any thread. */
#ifndef PARLOOP_PARLOOP_H
#define PARLOOP_PARLOOP_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* NOLINTBEGIN(readability-identifier-naming) */
#pragma GCC visibility push(default)

typedef struct parloop_device_info {
  char name[16]; /* As in PARLOOP_DEVICE: "cuda:0", "opencl:1" or "cpu". */
  char description[112];
  int is_gpu;
  unsigned compute_units;
  uint64_t memory_bytes;
} parloop_device_info;

/* Since the program began. An empty loop counts nowhere. */
typedef struct parloop_counters {
  uint64_t bytes_to_device, bytes_to_host;
  uint64_t cuda_runs, opencl_runs, cpu_runs, sequential_runs;
  /* The device memory that parloop holds now, and the most that it has held on one device. */
  uint64_t device_bytes, peak_device_bytes;
} parloop_counters;

/* Fills in up to `capacity` devices, and returns how many there are. Starts the drivers. */
size_t parloop_list_devices(parloop_device_info *devices, size_t capacity);
int parloop_has_gpu(void);

/* Where this thread's last marked loop ran: a device's name or "sequential"; "" before the first.
 * The text lasts as long as the program. */
const char *parloop_last_device(void);

/* Until the matching pop, this thread's loops run on the named device, whatever PARLOOP_DEVICE
 * says. Returns 0, or nonzero if there is no such device. */
int parloop_push_device(const char *name);
void parloop_pop_device(void);

/* Starts the chosen device now, and not in the first loop. Returns 0, or nonzero if that fails. */
int parloop_warm_up(void);

void parloop_read_counters(parloop_counters *counters);

/* Brings this thread's results to the host, and frees the device memory that nothing is using. */
void parloop_release_cached_memory(void);

/* Why this thread's last call has failed. The text lasts until the next one does. */
const char *parloop_last_error(void);

#pragma GCC visibility pop

/* The rest keeps arrays on the device while code runs that parloop did not compile, such as a
 * Python interpreter or a file built by GCC. Each call concerns the calling thread only. In a
 * program without libparloop, nothing is ever on a device, and these calls do nothing. */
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

// Measures whether the iterations of a loop really depend on each other.
//
// The reference build reports each load and store here, through SanitizerCoverage. In shared memory
// any conflict between iterations is a dependence. Anything else could be made private, so there
// only a value that flows from one iteration to another is. The loop's header is not watched.
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

void probeShared(const void *Begin, size_t Size);
/// Exempts a reduction or an induction variable.
void probeIgnore(const void *Begin, size_t Size);
/// For copies of aggregates, which are not instrumented.
void probeRead(const void *Begin, size_t Size);
void probeWrite(const void *Begin, size_t Size);
/// For leaving the loop early or changing its bound.
void probeDependent(void);

void probeLoop(void);
int probeEnter(void);
void probeLeave(int *Unused);
#define PROBE_ITERATION __attribute__((cleanup(probeLeave))) int ProbeGuard = probeEnter()

/// "dependent", "independent" or, with less than two iterations, "trivial". Ends the case.
const char *probeVerdict(void);

#ifdef __cplusplus
}
#endif

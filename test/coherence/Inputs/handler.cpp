#include "common.h"

#include <csignal>

extern unsigned a[N];
extern volatile std::sig_atomic_t running, seen;

void readUnchecked(int) { seen = a[N / 2], running = 0; }

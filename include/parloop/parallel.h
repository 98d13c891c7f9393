/* The attributes as macros, which are empty for a compiler without parloop. This file needs no
 * other, so a project can keep a copy of it.
 *
 *   PARLOOP_PARALLEL for (int i = 0; i < n; ++i) y[i] += a * x[i];
 */
#ifndef PARLOOP_PARALLEL_H
#define PARLOOP_PARALLEL_H

#ifdef __PARLOOP__
#define PARLOOP_PARALLEL [[parloop::parallel]]
#define PARLOOP_PARALLEL_INDEPENDENT [[parloop::parallel, parloop::independent]]
#else
#define PARLOOP_PARALLEL
#define PARLOOP_PARALLEL_INDEPENDENT
#endif

#endif

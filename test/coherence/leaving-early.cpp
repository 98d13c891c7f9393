// Every way out of a function leaves the host with the results, and the device with no dead frame.
// RUN: %check-run --build 'opencl -O2' --build 'opencl -O0 -g' %s
#include "Inputs/common.h"

#include <csetjmp>
#include <cstdarg>
#include <cstdlib>
#include <initializer_list>
#include <new>
#include <pthread.h>

static unsigned a[N];
static std::jmp_buf back;
void *kept;

static void blend(unsigned *to, const unsigned *from, int n) {
  [[parallel]] for (int i = 0; i < n; ++i) // expect: parallel
    to[i] = mix(to[i] + i) + from[i];
}

template <class Function> [[gnu::noinline]] static void withLocal(Function leave) {
  unsigned local[N] = {1};
  blend(local, a, N);
  blend(a, local, N);
  leave();
}

struct Cleanup {
  ~Cleanup() { blend(a, a, N); }
};

static void variadic(int count, ...) {
  va_list values;
  va_start(values, count);
  unsigned salt = va_arg(values, unsigned);
  va_end(values);
  [[parallel]] for (int i = 0; i < count; ++i) // expect: parallel
    a[i] += salt;
  a[1] += a[2];
}

int main(int argc, char **) {
  std::atexit([] { show("exit", a); });
  try {
    Cleanup cleanup;
    withLocal([] { throw a[3]; });
  } catch (unsigned thrown) {
    printf("%u\n", thrown);
  }
  show("throw", a);

  size_t huge = size_t(argc) << 60;
  for (std::new_handler handler : {std::new_handler(), +[] { a[4] += a[5], throw std::bad_alloc(); }}) {
    std::set_new_handler(handler);
    try {
      withLocal([&] { kept = ::operator new(huge); });
    } catch (const std::bad_alloc &) {
      withLocal([] {});
    }
    show("bad_alloc", a);
  }

  if (!setjmp(back))
    withLocal([] { std::longjmp(back, 1); });
  show("longjmp", a);

  pthread_t thread;
  auto work = [](void *) -> void * { return withLocal([] { pthread_exit(nullptr); }), nullptr; };
  pthread_create(&thread, nullptr, work, nullptr);
  pthread_join(thread, nullptr);
  show("pthread_exit", a);

  withLocal([] { variadic(N, 5u); });
  withLocal([] { std::exit(0); });
}

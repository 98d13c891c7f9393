// A logging function of the program's own leaves the array where it is, and prints fresh text.
// RUN: %check-run --build 'opencl -O0' --build 'opencl -O2' %s
// transfer-limit: 280000
#include "Inputs/common.h"

#include <stdarg.h>

static unsigned a[N];
static char text[300];

static void say(const char *format, ...) {
  va_list arguments, again;
  va_start(arguments, format);
  va_copy(again, arguments);
  char line[100];
  vsnprintf(line, sizeof line, format, arguments);
  vprintf(format, again);
  puts(line);
  va_end(again);
  va_end(arguments);
}

static unsigned sumOf(int count, ...) {
  va_list arguments;
  va_start(arguments, count);
  unsigned sum = 0;
  while (count-- > 0)
    sum += *va_arg(arguments, const unsigned *);
  va_end(arguments);
  return sum;
}

int main(void) {
  for (int step = 0; step < 20; ++step) {
    [[parallel]] for (int i = 0; i < N; ++i) // expect: parallel
      a[i] = mix(a[i] + i);
    [[parallel]] for (int i = 0; i < 300; ++i) // expect: parallel
      text[i] = i % 100 == 9 ? 0 : 'a' + (i + step) % 26;
    say("%d %.1f %Lf %lld %s %c %.*s|", step, 0.5, 2.0L, 7LL, text, 'x', 4, text + 200);
    say("%2$s %1$u|", sumOf(2, a + 5, a + 9000), text + 100);
  }
  // This one writes through its pointer.
  say("12345%hhn", (signed char *)&a[3]);
  show("result", a);
}

// A format that is known only at run time prints fresh text, and moves no more than that.
// RUN: %check-run %s -Wno-format
// transfer-limit: 200000
#include "Inputs/common.h"

#include <stdarg.h>
#include <wchar.h>

static unsigned a[N];
static char text[2000];
static wchar_t wide[2000];

static void say(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  vprintf(format, arguments);
  va_end(arguments);
}

static void sayFirst(int length, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  char line[200];
  vsnprintf(line, length + 1, format, arguments);
  puts(line);
  va_end(arguments);
}

static void advance(int step) {
  [[parallel]] for (int i = 0; i < N; ++i) // expect: parallel
    a[i] = mix(a[i] + i);
  [[parallel]] for (int i = 0; i < 2000; ++i) { // expect: parallel
    text[i] = i % 100 == 99 ? 0 : 'a' + (i + step) % 26;
    wide[i] = i % 100 == 99 ? 0 : L'A' + (i + step) % 26;
  }
}

int main(void) {
  advance(0), say("%ls\n", wide);
  advance(1), say("%S %.70ls\n", wide + 200, wide + 900);
  advance(2), say("%1$s\n", text);
  // The last use of the argument does not read it. The address itself is cut off.
  advance(3), sayFirst(99, "%1$s at %1$p", text + 300);
  advance(5), say("%3$*1$.*2$s %4$Lf %5$ls %%\n", 90, 80, text + 500, 1.5L, wide + 500);
  advance(6), say("%llf %f %lc %s\n", 2.5L, 0.5, L'x', text + 700);
  show("result", a);
}

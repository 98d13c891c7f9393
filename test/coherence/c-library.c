// Calls of the C library move what they use, and leave the large array where it is.
// RUN: %check-run --build 'opencl -O0' --build 'opencl -O2 -D_FORTIFY_SOURCE=2' %s
// transfer-limit: 1100000
#define _GNU_SOURCE
#include "Inputs/common.h"

#include <ctype.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { Large = 8 * N, Short = 256 };
static unsigned large[Large], keys[Short], order[Short];
static char text[Short];
static unsigned rounds;
volatile double sink;
atomic_int stop;

/// Every call below comes between two of these, which read and write all its data.
static void step(void) {
  unsigned salt = ++rounds;
  [[parallel]] for (int i = 0; i < Large; ++i) // expect: parallel
    large[i] = mix(large[i] + keys[i % Short] + order[i % Short] + text[i % Short]);
  [[parallel]] for (int i = 0; i < Short; ++i) { // expect: parallel
    keys[i] = mix(keys[i] + salt + i) % 1000;
    order[i] = (i * 5 + salt) % Short;
    text[i] = i == 99 ? 0 : i % 5 == 4 ? ' ' : '0' + mix(salt + i) % 10;
  }
}

static int difference(unsigned x, unsigned y) { return (int)(x - y); }
int (*subtract)(unsigned, unsigned) = difference;

static int byKey(const void *left, const void *right) {
  unsigned x = *(const unsigned *)left, y = *(const unsigned *)right;
  return keys[x] != keys[y] ? subtract(keys[x], keys[y]) : subtract(x, y);
}

static void say(const char *format, ...) {
  __builtin_va_list arguments;
  __builtin_va_start(arguments, format);
  vsprintf(text + 120, format, arguments);
  __builtin_va_end(arguments);
}

int main(int argc, char **) {
  step(), qsort(order, Short, sizeof *order, byKey);
  step(), printf("%d\n", bsearch(&order[9], order + 9, 1, sizeof *order, byKey) != NULL);
  step(), sscanf(text, "%u %*d %s %3c%n", &keys[3], text + 150, text + 200, (int *)&keys[200]);
  step(), sprintf(text + 130, "%.*s and %u", 70, text, keys[7]);
  step(), say("%100u", keys[8]);
  step(), printf(argc ? "%s\n" : "%.3s\n", text);
  step(), strcpy(text + 110, text), strcat(text + 110, text + 80);
  step(), printf("%ld %g %d\n", strtol(text + 4, NULL, 10), atof(text + 64), !isdigit(text[4]));
  step(), puts(strtok(text, " "));
  step(), puts(strtok(NULL, " "));
  step(), free(strdup(strchr(text + 60, ' '))), sink = getenv("NO_SUCH_VARIABLE") != NULL;
  time_t day = 86400;
  step(), strftime(text + 100, 50, "%Y %j", gmtime(&day)), usleep(1);
  static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
  step(), pthread_mutex_lock(&mutex), stop += *(volatile unsigned *)&keys[5];
  step(), pthread_mutex_unlock(&mutex), *(volatile unsigned *)&keys[6] = stop;

  FILE *file = tmpfile();
  step(), fprintf(file, "%s\n%s\n%s\n", text, text, text), fflush(NULL), rewind(file);
  step(), printf("%s", fgets(text + 100, 150, file));
  step(), printf("%d\n", fscanf(file, "%u %9s", &keys[1], text + 70));
  char *line = NULL;
  size_t room = 0;
  step(), printf("%zd\n", getline(&line, &room, file)), free(line);
  step(), printf("%zd\n", pwrite(fileno(file), keys, sizeof keys, 0));
  step(), printf("%zd\n", pread(fileno(file), keys + 50, 400, 0));
  struct stat status;
  step(), fclose(file), close(open("/dev/null", O_RDONLY)), stat("/", &status);

  // What is unmapped does not come back.
  unsigned *fresh = mmap(NULL, sizeof large, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0);
  [[parallel]] for (int i = 0; i < Large; ++i) // expect: parallel
    fresh[i] = large[i] + 1;
  printf("%u\n", fresh[77]);
  munmap(fresh, sizeof large);
  step();
  show("result", large);
}

// The library's scanning functions work on each iteration's own text.
#include <stdio.h>
#include <string.h>

enum { N = 60 };
char words[N][8];

int main(void) {
  int length[N], order[N], found[N];
  for (int i = 0; i < N; ++i)
    snprintf(words[i], sizeof words[i], "%d", i * i * i % 5003);
  [[parallel]] for (int i = 0; i < N; ++i) { // expect: parallel
    length[i] = strlen(words[i]);
    order[i] = (strcmp(words[i], "343") > 0) + 2 * (strncmp(words[i], "12", 2) == 0) +
               4 * (memcmp(words[i], words[7], 2) < 0);
    const char *three = memchr(words[i], '3', sizeof words[i]);
    found[i] = three ? three - words[i] : -1;
  }
  for (int i = 0; i < N; ++i)
    printf("%d %d %d\n", length[i], order[i], found[i]);
}

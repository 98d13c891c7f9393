// The tests and conversions of <ctype.h>, as macros and as functions, and `rand_r`.
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

enum { N = 257 };

int main(void) {
  static int kinds[N], cases[N];
  static unsigned seeds[N], draws[N];
  static char text[] = "Hello, World: 42 Ways";
  [[parallel]] for (int c = EOF; c < 256; ++c) { // expect: parallel
    kinds[c + 1] = isalpha(c) + isspace(c) + 3 * (isupper)(c) + 5 * (ispunct)(c) + 7 * !(isdigit)(c);
    cases[c + 1] = toupper(c) * 1000 + (tolower)(c);
  }
  [[parallel]] for (size_t i = 0; i < sizeof text; ++i) // expect: parallel
    text[i] = toupper((unsigned char)text[i]);
  [[parallel]] for (int i = 0; i < N; ++i) { // expect: parallel
    unsigned own = 77777777u * i;
    seeds[i] = i;
    draws[i] = rand_r(&own) % 1000;
    draws[i] += rand_r(&own) ^ rand_r(&seeds[i]);
  }
  for (int i = 0; i < N; ++i)
    printf("%d %d %u %u\n", kinds[i], cases[i], seeds[i], draws[i]);
  puts(text);
}

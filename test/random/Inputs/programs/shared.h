// What all the files of a random whole program declare.
#include <ctype.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <sys/wait.h>
#include <time.h>

enum { Arrays = 4, Longest = 40000 };

/// Each array has Count elements. Those of Index are below Count.
struct State {
  unsigned *Data[Arrays];
  int *Index;
  int Count;
  unsigned Total;
};

struct Chunk {
  unsigned Words[24];
};

struct Mixer {
  unsigned Salt;
#ifdef __cplusplus
  unsigned operator()(unsigned Value) const;
#endif
};

SHARED unsigned Statics[Arrays][Longest];
SHARED volatile unsigned Sink;
SHARED volatile sig_atomic_t Stop;

#ifdef __cplusplus
extern "C" {
#endif
void omp_set_num_threads(int Count);
int omp_get_max_threads(void);
double omp_get_wtime(void);
#ifdef __cplusplus
}
#endif

// main.h
void fill(unsigned *To, int Count, unsigned Salt);
void blend(unsigned *To, const unsigned *From, int Count);
void addUp(unsigned *Total, const unsigned *From, int Count);

// loops.h
void sprinkle(unsigned *To, const unsigned *From, int Count, unsigned Value);
void choose(unsigned *To, unsigned *Other, const unsigned *From, int Count);
void updateRecords(unsigned *To, int Count);
void clamp(unsigned *To, const unsigned *From, int Count);
void accumulate(unsigned *To, const unsigned *From, int Height, int Width, int Cleared);
void fillBytes(unsigned char *To, int Count, int Stride, unsigned Salt);
void shiftLetters(char *Text, int Count);
void smooth(unsigned *To, const unsigned *From, int Height, int Width);
void makeIndex(int *Index, const unsigned *From, int Count, unsigned Limit);
void gather(unsigned *To, const unsigned *From, const int *Index, int Count);
void tally(unsigned *Bins, const unsigned *From, const int *Index, int Count);
void bumpUpTo(unsigned *To, const int *Bound);
void bumpRows(unsigned **Rows, int Height, int Width);
void tryToBump(unsigned *To, const unsigned *From, int Count, unsigned Rarity);
struct Chunk byValue(struct Chunk Copy, const unsigned *From);
unsigned largest(const unsigned *From, int Count);
void chain(unsigned *A, unsigned *B, unsigned *C, int Count, unsigned Salt);
unsigned iterate(unsigned *X, unsigned *Y, int Count, int Steps, int Period);
void mixElsewhere(unsigned *To, const unsigned *From, int Count, unsigned Salt);
void storeElsewhere(unsigned *To, int Count, int Distance);

// callees.h
extern unsigned Table[16];
unsigned lookUp(unsigned Value);
void store(unsigned *To, int At, unsigned Value);
int ascending(const void *A, const void *B);

// calls.h
void seedArray(unsigned *To, int Count);
void sortByKeys(unsigned *Items, unsigned *Keys, int Count, bool Launches);
void useText(unsigned *Array, int Count, int Way);
void useFile(unsigned *From, unsigned *To, int Count, int Way);
void useMapping(unsigned *To, int Count, int Way);
void useContainer(unsigned *Array, int Count, int Way);
void runUntilSignal(unsigned *To, const unsigned *From, int Count, int Steps);
void handOver(unsigned *Array, int Count, int Way);

// foreign.h
void rewrite(unsigned *ReadOnly, int Count, bool Remaps);

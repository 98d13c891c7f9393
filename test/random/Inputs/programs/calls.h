// part: calls
// Longer uses of the system's libraries between launches, in a file with no mark.
#ifdef __cplusplus
#include <fstream>
#include <list>
#include <map>
#include <memory>
#include <sstream>
#include <string>
#include <unordered_map>
#endif

void seedArray(unsigned *To, int Count) {
  unsigned Salt = (unsigned)draw(0, 1000);
  for (int I = 0; I < Count; ++I)
    To[I] = mix(I + Salt);
}

static unsigned *SortKeys, SortScratch[8];
static int KeyCount, LaunchesLeft;

static int byKey(const void *A, const void *B) {
  if (LaunchesLeft > 0 && --LaunchesLeft % 2 == 0)
    blend(SortScratch, SortKeys, 1);
  int Order = ascending(SortKeys + *(const unsigned *)A % KeyCount,
                        SortKeys + *(const unsigned *)B % KeyCount);
  return Order ? Order : ascending(A, B);
}

/// The comparator reads another array, and may launch.
void sortByKeys(unsigned *Items, unsigned *Keys, int Count, bool Launches) {
  SortKeys = Keys;
  KeyCount = Count;
  LaunchesLeft = Launches ? 6 : 0;
  qsort(Items, Count, 4, byKey);
  blend(Keys, Items, Count);
  NOTE(!bsearch(Items + Count / 2, Items, 1, 4, byKey));
}

/// \p Count is at least 16.
void useText(unsigned *Array, int Count, int Way) {
  char *Text = (char *)Array, *Twin = NULL;
  sprintf(Text, "ab %u,cd", Array[Count - 1] % 1000);
  shiftLetters(Text, 32);
  if (Way == 0)
    strcat(Text, "ef");
  if (Way == 1)
    strcpy(Text + 32, Text);
  if (Way == 2)
    NOTE(strlen(Twin = strdup(Text)) + Twin[1]);
  if (Way == 3 && strtok(Text, " ")) {
    shiftLetters(Text, 32);
    NOTE(strtok(NULL, "")[1]);
  }
  if (Way == 4)
    NOTE(sscanf(Text, "%9s %u%n", Text + 32, Array + 12, (int *)Array + 13));
  if (Way == 5)
    NOTE(strtoul(Text + 3, NULL, 10) + atoi(Text + 3) + !isalpha(*Text) + !getenv(Text));
  if (Way == 6) {
    time_t When = Array[Count - 1];
    NOTE(strftime(Text, 32, "%Y-%j", gmtime(&When)));
  }
  free(Twin);
  shiftLetters(Text, 64);
}

void useFile(unsigned *From, unsigned *To, int Count, int Way) {
  char Path[] = "/tmp/parloop-random-XXXXXX";
  int Descriptor = mkstemp(Path);
  blend(From, To, Count);
  if (Way == 0) {
    require(write(Descriptor, From, 4 * Count) == 4 * Count);
  } else {
    FILE *Out = fopen(Path, "w");
    require(Way == 1 ? fwrite(From, 4, Count, Out) : fprintf(Out, "%u\n%u\n", *From, *To));
    fclose(Out);
  }
  blend(To, From, Count);
  FILE *In = fopen(Path, "r");
  if (Way == 0)
    NOTE(read(fileno(In), To, 4 * Count - 1));
  if (Way == 1)
    NOTE(fread(To, 2, Count, In));
  if (Way == 2)
    NOTE(fscanf(In, "%u %u", To, To + Count - 1));
  if (Way == 3)
    NOTE(!fgets((char *)To, 4 * Count, In));
  if (Way == 4) {
    size_t Size = 8;
    char *Line = (char *)calloc(Size, 1);
    shiftLetters(Line, 8);
    shiftLetters(Line, (int)getline(&Line, &Size, In));
    digest(Line, strlen(Line));
    free(Line);
  }
#ifdef __cplusplus
  if (Way == 5) {
    std::ofstream(Path, std::ios::app) << *To << ' ' << std::endl;
    std::ifstream(Path) >> From[0] >> From[Count / 2] >> From[Count - 1];
  }
#endif
  blend(From, To, Count);
  fclose(In);
  close(Descriptor);
  unlink(Path);
}

/// A read-only mapping changes between two launches that read it.
void useMapping(unsigned *To, int Count, int Way) {
  FILE *File = tmpfile();
  require(pwrite(fileno(File), To, 4 * Count, 0) == 4 * Count);
  unsigned *View = (unsigned *)mmap(NULL, 4 * Count, PROT_READ, MAP_PRIVATE, fileno(File), 0);
  blend(To, View, Count);
  if (Way < 2)
    rewrite(View, Count, Way == 1);
  if (Way == 2)
    require(pwrite(fileno(File), To, 4 * Count, 0) == 4 * Count);
  if (Way == 3) {
    require(!mprotect(View, 4 * Count, PROT_READ | PROT_WRITE));
    blend(View, To, Count);
    require(!mprotect(View, 4 * Count, PROT_READ));
  }
  if (Way == 4)
    getppid();
  blend(To, View, Count);
  NOTE(View[Count / 2]);
  munmap(View, 4 * Count);
  fclose(File);
}

#ifdef __cplusplus
static void useString(unsigned *Array, int Count, int Way) {
  std::string Text(Count % 50 + 4, 'a' + *Array % 26);
  shiftLetters(Text.data(), Text.size());
  if (Way == 0)
    Text += std::to_string(Array[Count / 2]) + Text.substr(2);
  if (Way == 1)
    Text.resize(Count + 2, 'q');
  if (Way == 2) {
    std::ostringstream Out;
    Out << Array[Count - 1] << ' ' << Text;
    std::istringstream In(Out.str());
    std::getline(In >> Array[0], Text);
  }
  shiftLetters(Text.data(), Text.size());
  try {
    Array[Count - 1] += Text.at(*Array % (2 * Text.size()));
  } catch (const std::out_of_range &) {
    ++*Array;
  }
  digest(Text.data(), Text.size());
}

template <typename Map> static void useMap(unsigned *Array, int Count) {
  Map Rows;
  for (int Step = 0; Step < 6; ++Step) {
    auto &Row = Rows[Array[Step % Count] % 4];
    blend(Row.Words, Array, std::min(Count, 24));
    Array[Step % Count] += Row.Words[0];
    Rows.erase(Step);
  }
  NOTE(Rows[1].Words[1] + Rows.size());
}

void useContainer(unsigned *Array, int Count, int Way) {
  if (Way < 3)
    useString(Array, Count, Way);
  if (Way == 3)
    useMap<std::map<unsigned, Chunk>>(Array, Count);
  if (Way == 4)
    useMap<std::unordered_map<unsigned, Chunk>>(Array, Count);
  if (Way == 5) {
    auto Owner = std::make_shared<std::vector<unsigned>>(Count);
    std::list Copies(3, Owner);
    for (Owner = nullptr; !Copies.empty(); Copies.pop_front()) {
      blend(Copies.front()->data(), Array, Count);
      blend(Array, Copies.back()->data(), Count);
    }
  }
  if (Way == 6)
    std::sort(Array, Array + Count);
}
#endif

static void noteSignal(int) { Stop = 1; }

void runUntilSignal(unsigned *To, const unsigned *From, int Count, int Steps) {
  signal(SIGUSR1, noteSignal);
  for (Stop = 0; !Stop;) {
    blend(To, From, Count);
    if (--Steps == 0)
      raise(SIGUSR1);
  }
  signal(SIGUSR1, SIG_DFL);
  Stop = 0;
}

/// Two threads take turns at an array, by a mutex, an atomic or a volatile flag.
struct Turns {
  unsigned *Array;
  int Count, Way, Turn;
  pthread_mutex_t Lock;
};

/// Sets the turn unless \p Next is negative, and returns it.
static int exchangeTurn(struct Turns *Both, int Next) {
  if (Both->Way == 0) {
    pthread_mutex_lock(&Both->Lock);
    Next = Both->Turn = Next < 0 ? Both->Turn : Next;
    pthread_mutex_unlock(&Both->Lock);
  } else if (Both->Way == 1 && Next < 0) {
    Next = __atomic_load_n(&Both->Turn, __ATOMIC_ACQUIRE);
  } else if (Both->Way == 1) {
    __atomic_store_n(&Both->Turn, Next, __ATOMIC_RELEASE);
  } else {
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    Next = Next < 0 ? *(volatile int *)&Both->Turn : (*(volatile int *)&Both->Turn = Next);
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
  }
  return Next;
}

static void takeTurns(struct Turns *Both, int First) {
  for (int Turn = First; Turn < 5; Turn += 2) {
    while (exchangeTurn(Both, -1) != Turn)
      usleep(50);
    Both->Array[0] += Both->Array[Both->Count - 1];
    if (Turn != 1)
      storeElsewhere(Both->Array, Both->Count, 0);
    if (Turn != 3)
      blend(Both->Array, Both->Array, Both->Count);
    exchangeTurn(Both, Turn + 1);
  }
}

static void *takeOddTurns(void *Both) {
  takeTurns((struct Turns *)Both, 1);
  return NULL;
}

void handOver(unsigned *Array, int Count, int Way) {
  struct Turns Both = {Array, Count, Way, 0, PTHREAD_MUTEX_INITIALIZER};
  pthread_t Other;
  require(!pthread_create(&Other, NULL, takeOddTurns, &Both));
  takeTurns(&Both, 0);
  pthread_join(Other, NULL);
}

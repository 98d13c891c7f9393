// A timer's handler writes the state out and ends the run, using only calls that are safe in a handler.
// The sample is 1 at the start and never again, whichever step is interrupted.
// profile: no
#define _DEFAULT_SOURCE
#include <signal.h>
#include <sys/time.h>
#include <unistd.h>

enum { CELLS = 100000 };
static int state[CELLS];

static void checkpoint(int number) {
    static const char advanced[] = "the checkpoint holds a later step\n";
    static const char initial[] = "the checkpoint holds the initial state\n";
    (void)number;
    if (state[CELLS / 2] != 1) write(STDOUT_FILENO, advanced, sizeof advanced - 1);
    else write(STDOUT_FILENO, initial, sizeof initial - 1);
    _exit(0);
}

static void step(void) {
    [[parallel]] for (int i = 0; i < CELLS; ++i) state[i] = state[i] % 1000 + 2; // expect: any
}

int main(void) {
    step(); // a trial step, so that starting up is over before the timer runs
    signal(SIGALRM, checkpoint);
    for (int i = 0; i < CELLS; ++i) state[i] = 1;
    struct itimerval limit = {{0, 0}, {0, 500000}};
    setitimer(ITIMER_REAL, &limit, NULL);
    for (;;) step();
}

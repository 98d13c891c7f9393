// Gives a long computation a time limit with siglongjmp, and then fills in a default answer.
// oclgrind: no
#define _DEFAULT_SOURCE
#include <math.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <sys/time.h>
#include <unistd.h>

enum { POINTS = 2000 };
static double answer[POINTS];
static sigjmp_buf give_up;

static void on_alarm(int number) { siglongjmp(give_up, number); }

static void solve(int rounds) {
    [[parallel]] for (int i = 0; i < POINTS; ++i) { // expect: any
        double x = i;
        for (int k = 0; k < rounds; ++k) x = sqrt(x + k);
        answer[i] = x;
    }
}

int main(void) {
    solve(1000);
    signal(SIGALRM, on_alarm);
    if (sigsetjmp(give_up, 1) == 0) {
        struct itimerval limit = {{0, 0}, {0, 100000}};
        setitimer(ITIMER_REAL, &limit, NULL);
        for (;;) solve(200000);
    }
    for (int i = 0; i < POINTS; ++i) answer[i] = -1;
    usleep(500000);
    int changed = 0;
    for (int i = 0; i < POINTS; ++i) changed += answer[i] != -1;
    printf("timed out; the default answer %s\n", changed ? "was overwritten" : "stands");
    return 0;
}

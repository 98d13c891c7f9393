// A run with a time limit: the handler calls exit, which frees the global field and then writes a closing line.
// The signal only ever interrupts arithmetic, so POSIX allows that.
// oclgrind: no
#include <cmath>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <sys/time.h>
#include <unistd.h>
#include <vector>

struct Log {
    ~Log() {
        usleep(200000); // stands for closing files
        std::puts("log closed");
    }
} run_log;

std::vector<double> field(1000000, 1.0);

void advance(int substeps) {
    [[parallel]] for (std::size_t i = 0; i < field.size(); ++i) { // expect: any
        double x = field[i];
        for (int k = 0; k < substeps; ++k) x = std::sqrt(x + k);
        field[i] = x;
    }
}

int main() {
    advance(4);
    std::printf("first step %.6f\n", field[0]);
    std::signal(SIGALRM, [](int) { std::exit(0); });
    itimerval limit = {{0, 0}, {0, 100000}};
    setitimer(ITIMER_REAL, &limit, nullptr);
    for (;;) advance(1000);
}

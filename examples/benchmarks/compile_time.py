"""compile_time.py BUILD: what parloop adds to the time of Clang at -O2.

Each figure is the least processor time of several runs, taken in turn with and without parloop.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

RUNS = 9
NO_MARK = """
#include <algorithm>
#include <iostream>
#include <vector>
void show(std::vector<int> v) { std::sort(v.begin(), v.end()); for (int x : v) std::cout << x; }
"""
BODIES = {
    "vector add": "c[i] = a[i] + b[i];",
    "2-D stencil": "for (int j = 1; j < n; ++j)"
    " c[i * n + j] = a[i * n + j - 1] + a[i * n + j + n];",
    "sparse product": "{ float s = 0; for (int j = k[i]; j < k[i + 1]; ++j)"
    " s += a[j] * b[k[n + j]]; c[i] = s; }",
    "matrix product": "for (int j = 0; j < n; ++j) { float s = 0; for (int m = 0; m < n; ++m)"
    " s += a[i * n + m] * b[m * n + j]; c[i * n + j] = s; }",
}


def functions(body: str, count: int) -> str:
    return "".join(
        f"void f{number}(int n, const float *a, const float *b, const int *k, float *c) {{\n"
        f"  [[parallel]] for (int i = 0; i < n; ++i) {body}\n}}\n"
        for number in range(count)
    )


def long_body(statements: int) -> str:
    steps = "".join(f"s = s * a[i] + b[i] * {k};\n" for k in range(statements))
    return functions(f"{{ float s = 0;\n{steps} c[i] = s; }}", 1)


def seconds(command: list[str]) -> float:
    _, status, usage = os.wait4(subprocess.Popen(command).pid, 0)
    if status != 0:
        sys.exit(f"{command[0]} failed")
    return usage.ru_utime + usage.ru_stime


def measure(name: str, text: str, driver: str, runs: int = RUNS) -> None:
    with tempfile.NamedTemporaryFile("w", suffix=".cpp") as source:
        source.write(text)
        source.flush()
        common = ["-O2", "-c", source.name, "-o", os.devnull]
        commands = [["clang++-22", "-w", *common], [driver, "--require-parallel", *common]]
        times = [[seconds(command) for command in commands] for _ in range(runs)]
    plain, ours = (min(column) for column in zip(*times, strict=True))
    print(f"{name:24} {plain:6.3f} s plain, {ours:6.3f} s with parloop: +{ours - plain:.3f} s")


def main() -> None:
    driver = str(Path(sys.argv[1], "bin/parloop-c++"))
    measure("no marked loop", NO_MARK, driver, 3 * RUNS)
    for name, body in BODIES.items():
        measure(name, functions(body, 1), driver)
    for count in (10, 100):
        measure(f"{count} vector adds", functions(BODIES["vector add"], count), driver, 2)
    for count in (100, 1000):
        measure(f"a body of {count} lines", long_body(count), driver, 2)


if __name__ == "__main__":
    main()

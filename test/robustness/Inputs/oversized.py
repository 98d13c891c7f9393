"""Prints a C function whose marked loop is past the limit that the argument names."""

import sys


def doubling_calls() -> tuple[str, str]:
    helpers = "".join(
        f"int f{n + 1}(int x) {{ return f{n}(x) + f{n}(x + 1); }}\n" for n in range(40)
    )
    return "int f0(int x) { return x; }\n" + helpers, "a[i] = f40(i);"


def deep_calls() -> tuple[str, str]:
    helpers = "".join(f"int f{n + 1}(int x) {{ return f{n}(x); }}\n" for n in range(80))
    return "int f0(int x) { return x; }\n" + helpers, "a[i] = f80(i);"


def many_arrays() -> tuple[str, str]:
    names = [f"b{n}" for n in range(70)]
    return f"int *{', *'.join(names)};", f"a[i] = {'[i] + '.join(names)}[i];"


LOOPS = {
    "size": doubling_calls(),
    "calls": deep_calls(),
    "nesting": ("", "".join(f"for (int j = 0; j < n + {k}; ++j) " for k in range(120)) + "a[i]++;"),
    "operators": ("", "a[i] = " + " + ".join(["i"] * 2500) + ";"),
    "parameters": many_arrays(),
}

if __name__ == "__main__":
    before, body = LOOPS[sys.argv[1]]
    print(before)
    print(f"void f(int *a, int n) {{ [[parallel]] for (int i = 0; i < n; ++i) {{ {body} }} }}")

"""Times everyday loops beside their peers, each in several spellings, and checks every result.

  respell.py build FOLDER --parloop build [LOOP]...   a folder that needs only Python to run
  FOLDER/respell.py run [--device cpu] [LOOP]...
  respell.py show LOOP [--spelling updates+nd]        prints the source

A spelling is `natural`, or traits joined by `+`. `--spelling each` has each trait alone.
"""

import argparse
import os
import sys
from pathlib import Path

from everyday.building import build, definitions
from everyday.catalogue import LOOPS, parse, spellings
from everyday.running import SIZES, run
from everyday.spelling import TRAITS


def show(args: argparse.Namespace) -> int:
    for name in args.loops or LOOPS:
        print(definitions(spellings(LOOPS[name], args.spelling)))
    return 0


def loop_name(name: str) -> str:
    if name not in LOOPS:
        raise argparse.ArgumentTypeError(f"no loop {name}; there are {', '.join(LOOPS)}")
    return name


def spelling_name(name: str) -> str:
    try:
        return name if name == "each" else parse(next(iter(LOOPS.values())), name).name()
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error)) from None


def main() -> int:
    traits = "traits:\n" + "".join(f"  {name:10}{meaning}\n" for name, meaning in TRAITS.items())
    parser = argparse.ArgumentParser(
        description=__doc__, epilog=traits, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    commands = {"build": build, "run": run, "show": show}
    parser.add_argument("verb", choices=commands)
    verb = parser.parse_args(sys.argv[1:2]).verb

    parser = argparse.ArgumentParser(f"{parser.prog} {verb}")
    add = parser.add_argument
    if verb == "build":
        add("folder", type=Path)
        add("--parloop", type=Path, required=True, help="parloop's build folder")
        add("--clangxx", default="clang++-22", help="the compiler of the reference and of OpenMP")
        add("--flags", default="", help="more, for parloop and OpenMP: --flags=-ffast-math")
        add("--targets", help="parloop's; `ptx` or `cpu` alone builds sooner")
        add("--no-openmp", action="store_true", help="leave that peer out")
        add("--jobs", type=int, default=os.cpu_count())
    elif verb == "run":
        add("--device", default="cuda", choices=("cuda", "cpu", "opencl"))
        add("--size", choices=SIZES, action="append", help="by default, round and awkward")
        add("--library", choices=("torch", "numpy", "none"), help="by default, numpy only on cpu")
        add(
            "--limit",
            type=float,
            help="seconds for a spelling's data and calls (cuda 1.5, else 10)",
        )
        add("--budget", type=float, default=600, help="seconds after which no loop starts")
        add("--json", type=Path, help="a file for all the times")
        add("-v", "--verbose", action="store_true", help="also every spelling's time")
    add("--spelling", type=spelling_name, action="append", default=[], help="may be repeated")
    add("loops", nargs="*", type=loop_name, metavar="LOOP", help="by default, all")
    args = parser.parse_intermixed_args(sys.argv[2:])
    if verb == "run":
        args.size = args.size or SIZES[:2]
    return commands[verb](args)


if __name__ == "__main__":
    sys.exit(main())

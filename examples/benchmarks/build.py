"""Compiles each workload for each peer, into a folder that runs on a machine with no compiler.

workloads/NAME.cpp  the natural loop; `// sizes:` and `// small:` list its arguments
peers/NAME.toml     source: which file of a workload to build, if it exists
                    compile: the command, less its input and output
                    device: PARLOOP_DEVICE, for a peer whose figures come from parloop's profile
                    needs_nvidia: whether to skip it without an NVIDIA GPU
"""

import argparse
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tomllib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

HERE = Path(__file__).resolve().parent


def read_sizes(source: Path) -> dict[str, list[int]]:
    lines = re.findall(r"^// (sizes|small): (.*)", source.read_text(), re.MULTILINE)
    return {key: [int(word) for word in words.split()] for key, words in lines}


def carry_libraries(parloop: Path, clangxx: str, folder: Path) -> None:
    for library in (parloop / "lib").glob("libparloop.so*"):
        shutil.copy(library, folder)
    loader = subprocess.check_output([clangxx, "-print-file-name=libOpenCL.so.1"], text=True)
    if Path(loader.strip()).exists():
        shutil.copy(loader.strip(), folder)


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("--parloop", type=Path, required=True, help="parloop's build folder")
    parser.add_argument("--clangxx", required=True, help="the compiler of the plain build")
    parser.add_argument("--peer", action="append", help="only these peers")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    args = parser.parse_args()

    workloads = {file.stem: read_sizes(file) for file in sorted(HERE.glob("workloads/*.cpp"))}
    peers = {f.stem: tomllib.loads(f.read_text()) for f in sorted(HERE.glob("peers/*.toml"))}
    if unknown := set(args.peer or []) - peers.keys():
        parser.error(f"no peer named {min(unknown)}; there are {', '.join(peers)}")
    programs = args.folder / "programs"
    shutil.rmtree(programs, ignore_errors=True)
    programs.mkdir(parents=True)

    commands = []
    for name in args.peer or peers:
        compiler = [
            word.format(parloop=args.parloop, clangxx=args.clangxx)
            for word in shlex.split(peers[name].pop("compile"))
        ]
        if not shutil.which(compiler[0]):
            print(f"{name}: skipped, since there is no {compiler[0]}")
            continue
        for workload in workloads:
            source = HERE / "workloads" / peers[name]["source"].format(workload=workload)
            if source.exists():
                commands.append([*compiler, str(source), "-o", f"{programs}/{workload}.{name}"])
    with ThreadPoolExecutor(args.jobs) as pool:
        if any(list(pool.map(subprocess.call, commands))):
            return 1

    carry_libraries(args.parloop, args.clangxx, programs)
    for script in ("measure.py", "report.py"):
        shutil.copy(HERE / script, args.folder)
    (args.folder / "contents.json").write_text(json.dumps({"workloads": workloads, "peers": peers}))
    print(f"Built {len(commands)} programs. To run them: python3 {args.folder}/measure.py")
    return 0


if __name__ == "__main__":
    sys.exit(main())

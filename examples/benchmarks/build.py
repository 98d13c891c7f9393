"""Compiles each workload for each peer, into a folder that runs on a machine with no compiler.

workloads/NAME.cpp  the natural loop. Comments give its `// sizes:`, its `// small:` sizes, and the
                    `// most for one core:` and `// most for a CPU:` that are quick enough to time
applications/       the same, but whole programs for auto.py, with no peers' sources. One may say
                    that it `// starts no GPU`
irregular/          the same, for irregular.py, with one source for parloop and OpenMP
peers/NAME.toml     source: which file of a workload to build, if it exists
                    irregular: the same for that folder, if it differs
                    compile: the command, less its input and output
                    runs_on: "one core", "a CPU" or, by default, "a GPU"
                    device: PARLOOP_DEVICE, for a peer whose kernel time is in parloop's profile
                    environment: variables to run it with
                    only: the workloads to build, if not all
                    needs: a file without which it cannot be built, beside the compiler
                    needs_nvidia: whether to skip it without an NVIDIA GPU
                    packages: a folder of Debian packages with the libraries that it runs on

Programs that are up to date are not built again.
"""

import argparse
import glob
import json
import os
import re
import shlex
import shutil
import sys
import tomllib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from jobs import Job, carry_libraries, with_headers

HERE = Path(__file__).resolve().parent
FOLDERS = ("applications", "irregular", "workloads")


def describe(source: Path) -> dict[str, Any]:
    pattern = r"^// (sizes|small|most for [^:]*): (.*)"
    lines = re.findall(pattern, source.read_text(), re.MULTILINE)
    sizes = {key: [int(word) for word in words.split()] for key, words in lines}
    own = [file for file in with_headers(source) if file.parent.name != "harness"]
    return {
        **sizes,
        "folder": source.parent.name,
        "samples": any(" expected(" in file.read_text() for file in own),
        "starts no GPU": "// starts no GPU" in source.read_text(),
    }


def plan(
    args: argparse.Namespace, folders: dict[str, str], peers: dict[str, dict[str, Any]]
) -> list[Job]:
    """`folders` gives that of each workload to build."""
    llvm = Path(shutil.which(args.clangxx) or args.clangxx).resolve().parent.parent
    names = vars(args) | {"llvm": llvm, "offload": args.offload or args.parloop / "offload"}
    jobs: dict[tuple[tuple[str, ...], Path], Job] = {}
    for name, peer in peers.items():
        compiler = tuple(word.format(**names) for word in shlex.split(peer["compile"]))
        needed = peer.get("needs", "").format(**names)
        if not shutil.which(compiler[0]) or (needed and not glob.glob(needed)):
            print(f"{name}: skipped, since there is no {needed or compiler[0]}")
            continue
        if "packages" in peer:
            packages = peer["packages"].format(**names)
            shutil.copytree(packages, args.folder / "packages" / name, dirs_exist_ok=True)
        inputs = {HERE / f"peers/{name}.toml"}
        if "{parloop}" in peer["compile"]:
            inputs.add(args.parloop / "lib/libparloop-plugin.so")
        for workload, folder in folders.items():
            source = HERE / folder / peer.get(folder, peer["source"]).format(workload=workload)
            if source.exists() and workload in peer.get("only", folders):
                job = Job(compiler, source, [], with_headers(source))
                job = jobs.setdefault((compiler, source), job)
                job.programs.append(args.folder / f"programs/{workload}.{name}")
                job.inputs |= inputs
    return [job for job in jobs.values() if job.is_stale()]


def plan_llama(parloop: Path, folder: Path) -> list[Job]:
    source = HERE.parent / "llama/llama.cpp"
    shutil.copy(source.with_name("pytorch_peer.py"), folder)
    flags = ("-std=c++20", "-O2", "-ffp-contract=fast", "-s", "--require-parallel")
    inputs = {*with_headers(source), parloop / "lib/libparloop-plugin.so"}
    job = Job((f"{parloop}/bin/parloop-c++", *flags), source, [folder / "programs/llama"], inputs)
    return [job] if job.is_stale() else []


def main() -> int:
    files = [file for folder in FOLDERS for file in HERE.glob(f"{folder}/*.cpp")]
    sources = sorted(file for file in files if len(file.suffixes) == 1)
    workloads = {file.stem: describe(file) for file in sources}
    peers = {f.stem: tomllib.loads(f.read_text()) for f in sorted(HERE.glob("peers/*.toml"))}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("--parloop", type=Path, required=True, help="parloop's build folder")
    parser.add_argument("--clangxx", required=True, help="the compiler of the plain build")
    parser.add_argument("--offload", type=Path, help="what offload_toolchain.sh made")
    parser.add_argument("--arch", default="sm_90", help="the GPU of the CUDA and offload peers")
    parser.add_argument("--march", default="native", help="the CPU of the openmp-simd peer")
    only: dict[str, Any] = {"action": "extend", "nargs": "+", "metavar": "NAME"}
    parser.add_argument("--workload", choices=workloads, help="only these", **only)
    parser.add_argument("--from", dest="folders", choices=FOLDERS, help="only these", **only)
    parser.add_argument("--peer", choices=peers, help="only these", **only)
    parser.add_argument("--llama", action="store_true", help="also examples/llama, for llama.py")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    args = parser.parse_args()

    programs = args.folder / "programs"
    contents = args.folder / "contents.json"
    if contents.exists() and json.loads(contents.read_text()).get("arch") != args.arch:
        shutil.rmtree(programs, ignore_errors=True)
    programs.mkdir(parents=True, exist_ok=True)
    contents.write_text(json.dumps({"arch": args.arch, "workloads": workloads, "peers": peers}))
    carry_libraries(args.parloop, args.clangxx, programs)
    for script in set(HERE.glob("*.py")) - {HERE / "build.py"}:
        shutil.copy(script, args.folder)

    folders = {name: workloads[name]["folder"] for name in args.workload or workloads}
    folders = {name: at for name, at in folders.items() if at in (args.folders or FOLDERS)}
    jobs = plan(args, folders, {name: peers[name] for name in args.peer or peers})
    if args.llama:
        jobs += plan_llama(args.parloop, args.folder)
    with ThreadPoolExecutor(args.jobs) as pool:
        if not all(list(pool.map(Job.run, jobs))):
            return 1
    print(f"Built {len(jobs)} programs. To run them: python3 {args.folder}/measure.py")
    return 0


if __name__ == "__main__":
    sys.exit(main())

# The substitutions and features that tests may use. test/run.sh is the usual way in; with
# everything built, `lit --param build=FOLDER TESTS` does as well.
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import lit.formats

tests = Path(__file__).resolve().parent
build = Path(lit_config.params.get("build", tests.parent / "build")).resolve()
if not (build / "CMakeCache.txt").exists():
    lit_config.fatal(f"nothing is built in {build}; use test/run.sh")
cache = (build / "CMakeCache.txt").read_text()
llvm = Path(re.search(r"^PARLOOP_CLANG:FILEPATH=(.*)", cache, re.MULTILINE)[1]).parent
sys.path.insert(0, str(tests / "support"))

config.name = "parloop"
config.test_format = lit.formats.ShTest()
config.suffixes = [".c", ".cpp", ".test"]
config.excludes = ["Inputs", "support"]
config.test_source_root = str(tests)
config.test_exec_root = str(build / "test")
if lit_config.maxIndividualTestTimeIsSupported[0] and not lit_config.maxIndividualTestTime:
    lit_config.maxIndividualTestTime = 600

path = os.pathsep.join([str(build / "bin"), str(llvm), os.environ["PATH"]])
config.environment |= {"PATH": path, "XDG_CACHE_HOME": str(build / "test/cache")}
for name in ("CUDA_VISIBLE_DEVICES", "OCL_ICD_VENDORS"):
    if name in os.environ:
        config.environment[name] = os.environ[name]

check_run = [sys.executable, tests / "support/check_run.py", "--parloop", build, "--llvm", llvm]
spoiler = ["-std=gnu23", "-shared", "-fPIC", tests / "support/spoil_kernels.c", "-o", "%t.so"]
for name, words in {
    "%build-spoiler": [llvm / "clang", *spoiler],
    "%cc": [build / "bin/parloop-cc"],
    "%cxx": [build / "bin/parloop-c++"],
    "%clangxx": [llvm / "clang++"],
    "%clang": [llvm / "clang"],
    "%plugin": [build / "lib/libparloop-plugin.so"],
    "%runtime": [f"-L{build}/lib", "-lparloop", f"-Wl,-rpath,{build}/lib"],
    "%python": [sys.executable],
    "%build": [build],
    "%checkout": [tests.parent],
    "%examples": [tests.parent / "examples"],
    "%check-run": [*check_run, "--scratch", "%t.run"],
    "%mpirun": ["mpirun", "--allow-run-as-root", "--oversubscribe", "--mca", "btl", "self,vader"],
}.items():
    config.substitutions.append((name, shlex.join(map(str, words))))


def has_nvidia_gpu() -> bool:
    """Does not ask our runtime, or a fault in it would skip the tests that should find it."""
    if not shutil.which("nvidia-smi"):
        return False
    return b"GPU 0" in subprocess.run(["nvidia-smi", "-L"], capture_output=True, check=False).stdout


config.available_features.update(filter(shutil.which, ["ptxas", "nvcc", "oclgrind", "mpirun"]))
if (build / "pocl/etc/OpenCL/vendors").exists():
    config.available_features.add("spirv-driver")
if lit_config.params.get("slow"):
    config.available_features.add("slow")
if has_nvidia_gpu():
    config.available_features.add("cuda")

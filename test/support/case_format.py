"""The lit format of test/cases: programs with no RUN line, each of which makes two tests."""

from collections.abc import Iterator
from typing import Any

import lit.formats
import lit.Test
import lit.TestRunner


class GpuTest(lit.Test.Test):  # type: ignore[misc]
    """A test of its own, so that it shows as skipped where there is no GPU."""

    SUFFIX = ".cuda"

    def __init__(self, suite: Any, path: tuple[str, ...], config: Any) -> None:
        super().__init__(suite, (*path[:-1], path[-1] + self.SUFFIX), config)
        self.requires = ["cuda"]

    def getSourcePath(self) -> str:
        return str(super().getSourcePath()).removesuffix(self.SUFFIX)


class CaseFormat(lit.formats.ShTest):  # type: ignore[misc]
    def getTestsForPath(
        self, suite: Any, path: tuple[str, ...], lit_config: Any, config: Any
    ) -> Iterator[Any]:
        for test in super().getTestsForPath(suite, path, lit_config, config):
            yield test
            yield GpuTest(suite, path, config)

    def execute(self, test: Any, lit_config: Any) -> Any:
        if isinstance(test, GpuTest):
            first = "cuda,cuda-verify,cuda-chunks,auto,random"
            options = f"--build '{first} -O2' --build 'cuda -O0 -g --math=libclc'"
        else:
            # In one test, so that the second build finds its kernels in the driver's cache.
            checker = "oclgrind" if lit_config.params.get("oclgrind") == "all" else "oclgrind-small"
            first = f"opencl,sequential,{checker},cpu,cpu-baseline,auto,random"
            first += ",opencl-verify,cpu-verify,opencl-chunks"
            second = "opencl,cpu-avx2"
            if "spirv-driver" in test.config.available_features and test.path_in_suite[1] == "core":
                second += ",opencl-spirv"
            options = f"--build '{first} -O2' --build '{second} -O0 -g --targets=opencl,spirv,cpu'"
        command = f"%check-run {options} '%s'"
        return lit.TestRunner.executeShTest(test, lit_config, False, preamble_commands=[command])

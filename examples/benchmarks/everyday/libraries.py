"""Times the peers that Python calls: PyTorch, and NumPy's BLAS."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from importlib import import_module
from math import prod
from types import SimpleNamespace
from typing import Any

from everyday.description import Loop

TYPES = {"float": "float32", "double": "float64", "int": "int32", "uint8_t": "uint8"}
BATCHES = 5


def initial(elements: Any, array: int) -> Any:
    """Whole numbers below 256, as in harness/everyday_data.h."""
    x = elements + (array << 28)
    x = (x ^ x >> 16) * 0x7FEB352D & 0xFFFFFFFF
    x = (x ^ x >> 15) * 0x846CA68B & 0xFFFFFFFF
    return (x ^ x >> 16) >> 24


class Library:
    """Raises ImportError if it cannot be used."""

    def __init__(self, name: str, device: str, batch_seconds: float) -> None:
        self.module: Any = import_module(name)
        self.is_torch, self.batch_seconds = name == "torch", batch_seconds
        self.place = {"device": device} if self.is_torch else {}
        self.wait: Callable[[], None] = lambda: None
        self.names = {}
        if self.is_torch:
            torch = self.module
            torch.backends.cuda.matmul.allow_tf32 = torch.backends.cudnn.allow_tf32 = False
            torch.backends.cudnn.benchmark = True
            self.names = {"torch": torch, "F": torch.nn.functional}
            if device == "cuda":
                if not torch.cuda.is_available():
                    raise ImportError("PyTorch finds no GPU")
                self.wait = torch.cuda.synchronize

    def seconds(self, call: Callable[[], object]) -> float:
        """As harness/everyday_main.cpp times a spelling."""
        times: list[float] = []
        self.wait()
        calls, deadline = 1, time.perf_counter() + BATCHES * self.batch_seconds
        while len(times) < 2 or time.perf_counter() < deadline:
            before = time.perf_counter()
            for _ in range(calls):
                call()
            self.wait()
            times.append((time.perf_counter() - before) / calls)
            calls = max(1, min(int(self.batch_seconds / min(times)), 4 * calls))
        return min(times)

    def copy_seconds(self, traffic: int) -> float:
        source = self.module.ones(max(traffic // 8, 1), dtype=self.module.float32, **self.place)
        target = source + 1
        return self.seconds(lambda: target.copy_(source))

    def call(
        self, loop: Loop, sizes: dict[str, int], elements: Sequence[int]
    ) -> tuple[float, list[float]]:
        """Its time, and those elements of its result."""
        library, given = loop.library, SimpleNamespace(**sizes, **self.names)
        assert library
        for number, array in enumerate(loop.arrays):
            if array.role != "writes":
                shape, kind = array.shape(sizes), getattr(self.module, TYPES[array.kind])
                whole = initial(self.module.arange(prod(shape), **self.place), number)
                values = self.module.asarray(whole, dtype=kind).reshape(shape)
                setattr(given, array.name, values / 256 if "int" not in array.kind else values)
        result = library(given).reshape(-1)[[*elements]].tolist()
        return self.seconds(lambda: library(given)), result

"""What a command costs in time and memory, with all the processes that it starts."""

import compileall
import os
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from subprocess import PIPE, Popen
from tempfile import TemporaryFile
from typing import Any, NamedTuple

import psutil

# Talks to a command until it has ended.
Driver = Callable[[Popen[str]], object]

_SECONDS_A_SAMPLE = 0.05


class Usage(NamedTuple):
    wall: float
    cpu: float
    first_cpu: float  # of the first process alone, at the last sample
    megabytes: float  # the greatest sample of the processes' summed resident memory


def compile_sources() -> None:
    """Write the bytecode, as installing would."""
    for package in ("llm_arena", "engine"):
        compileall.compile_dir(Path(__file__).parents[1] / package, quiet=1)


def measure(command: Sequence[str], drive: Driver = Popen.communicate, **options: Any) -> Usage:
    """Run a command, which must succeed. The `options` are those of `Popen`."""
    before, began, peak, first_cpu = os.times(), time.monotonic(), 0, 0.0
    with TemporaryFile("w+") as errors, ThreadPoolExecutor(1) as sampler:
        process = Popen(command, stdin=PIPE, stdout=PIPE, stderr=errors, text=True, **options)
        first = psutil.Process(process.pid)

        def sample() -> None:
            nonlocal peak, first_cpu
            while process.returncode is None:
                with suppress(psutil.Error):
                    family = [first, *first.children(recursive=True)]
                    peak = max(peak, sum(each.memory_info().rss for each in family))
                    first_cpu = sum(first.cpu_times()[:2])
                # Sampling takes CPU too, so a long command is sampled less often.
                time.sleep(min(_SECONDS_A_SAMPLE + (time.monotonic() - began) / 100, 0.5))

        sampler.submit(sample)
        with process:
            try:
                drive(process)
            finally:
                process.kill()  # if the driver has failed
        wall, after = time.monotonic() - began, os.times()
        errors.seek(0)
        assert process.returncode == 0, f"{command} failed: {errors.read()}"
    return Usage(wall, sum(after[2:4]) - sum(before[2:4]), first_cpu, peak / 1e6)

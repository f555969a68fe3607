"""Simulated scores, and the clocks and memory gauges that every benchmark uses."""

import os
import subprocess
import tempfile
import time
import tracemalloc
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

FP, FN = 1, 5

# What was measured; the result; the target; whether it was met.
Row = tuple[str, str, str, bool | None]


def scored(random: np.random.Generator, rows: int, prevalence: float = 0.05) -> tuple[np.ndarray, np.ndarray]:
    """Outcomes, and calibrated probabilities with an AUC of about 0.86."""
    outcomes = (random.random(rows) < prevalence).astype(np.int64)
    log_odds = np.log(prevalence / (1 - prevalence)) + 1.5 * (random.normal(1.5 * outcomes) - 0.75)
    return outcomes, 1 / (1 + np.exp(-log_odds))


def timed(work: Callable[[], Any], repeats: int) -> tuple[float, Any]:
    """The least of several timings, and the answer."""
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        answer = work()
        seconds.append(time.perf_counter() - start)
    return min(seconds), answer


def extra_memory(work: Callable[[], Any]) -> int:
    """Peak bytes allocated beyond the inputs. NumPy reports its arrays to tracemalloc."""
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


@dataclass(frozen=True)
class Process:
    seconds: float
    megabytes: float
    output: str


def process(command: Sequence[Any], repeats: int) -> Process:
    """The fastest of several runs of a whole command, with its peak resident memory (Linux)."""
    runs = []
    for _ in range(repeats):
        with tempfile.TemporaryFile("w+") as output:
            start = time.perf_counter()
            child = subprocess.Popen(list(map(str, command)), stdout=output)
            _, status, usage = os.wait4(child.pid, 0)
            seconds, child.returncode = time.perf_counter() - start, os.waitstatus_to_exitcode(status)
            if child.returncode:
                raise SystemExit(f"Failed: {command}")
            output.seek(0)
            runs.append(Process(seconds, usage.ru_maxrss / 1024, output.read()))
    return min(runs, key=lambda run: run.seconds)


def faster(work: str, ours: float, theirs: float, target: float, peer: str = "") -> Row:
    result = f"{theirs / ours:,.1f} x faster{f' than {peer}' if peer else ''} ({ours:.3g} s against {theirs:.3g} s)"
    return work, result, f"{target:g} x", theirs / ours >= target


def within(work: str, ours: float, theirs: float, target: float, unit: str = "s") -> Row:
    result = f"{ours / theirs:.2f} x ({ours:.3g} {unit} against {theirs:.3g} {unit})"
    return work, result, f"at most {target:g} x", ours / theirs <= target


def agree(what: str, ours: float, theirs: float, tolerance: float = 0.0) -> None:
    if abs(ours - theirs) > tolerance:
        raise SystemExit(f"The answers differ for {what}: {ours!r} against {theirs!r}")

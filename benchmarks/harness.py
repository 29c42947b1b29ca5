"""Timing calls and commands, and printing each figure beside its goal."""

import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

FST_GEN = str(Path(sys.executable).with_name("fst-gen"))


@dataclass(frozen=True)
class Row:
    """One figure. A section is a module whose `rows(corpora, scratch)` yields these."""

    name: str
    value: float
    unit: str
    at_least: float | None = None
    at_most: float | None = None
    detail: str = ""

    @property
    def met(self):
        too_low = self.at_least is not None and self.value < self.at_least
        return not (too_low or (self.at_most is not None and self.value > self.at_most))

    def __str__(self):
        goal = f">= {self.at_least:g}" if self.at_least is not None else ""
        goal = f"<= {self.at_most:g}" if self.at_most is not None else goal
        verdict = ("met" if self.met else "MISSED") if goal else ""
        figure = f"{self.value:,.0f}" if self.value >= 100 else f"{self.value:.3g}"
        return f"  {self.name:<58} {figure:>8} {self.unit:<6} {goal:<9} {verdict:<6} {self.detail}"


def timed(work, repeats=3):
    """The least seconds that a call takes in several runs, and its last result."""
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = work()
        seconds.append(time.perf_counter() - start)
    return min(seconds), result


def in_turns(*jobs, repeats=3):
    """The least seconds of each call. They take turns, so that a busy spell slows them alike."""
    turns = [[timed(job, repeats=1)[0] for job in jobs] for _ in range(repeats)]
    return [min(seconds) for seconds in zip(*turns, strict=True)]


def command(*arguments, status=0, repeats=3):
    """The least seconds that a whole command takes, and its peak memory in MB."""

    def run():
        process = subprocess.Popen(
            [str(argument) for argument in arguments],
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        _, result, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(result)
        if process.returncode != status:
            raise RuntimeError(f"{arguments} ended with status {process.returncode}")
        return usage.ru_maxrss / 1024

    return timed(run, repeats)

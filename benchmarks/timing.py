"""Clocks, memory gauges and texts for the speed benchmark. Memory is read from Linux's /proc."""

import re
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import cycle
from pathlib import Path
from typing import NamedTuple

import spacy


class Timing(NamedTuple):
    seconds: float
    megabytes: int
    """The peak for the whole process, libraries included."""


def _peak(process: int | str = "self") -> int:
    status = Path(f"/proc/{process}/status")
    found = status.exists() and re.search(r"VmHWM:\s*(\d+)", status.read_text())
    return int(found[1]) // 1024 if found else 0


def timed(work: Callable[[], object]) -> Timing:
    if (gauge := Path("/proc/self/clear_refs")).exists():
        gauge.write_text("5")
    started = time.perf_counter()
    work()
    return Timing(time.perf_counter() - started, _peak())


def timed_command(*arguments: object) -> Timing:
    started = time.perf_counter()
    process = subprocess.Popen([sys.executable, *map(str, arguments)], stderr=subprocess.DEVNULL)
    peak = 0
    while process.poll() is None:  # the peak that `wait4` reports starts from the parent's
        peak = max(peak, _peak(process.pid))
        time.sleep(0.02)
    if process.returncode:
        raise RuntimeError(f"This failed: python {' '.join(map(str, arguments))}")
    return Timing(time.perf_counter() - started, peak)


def drain(items: Iterable[object]) -> None:
    for _ in items:
        pass


class Texts:
    """Deals out a corpus's texts, so that each timing meets text that the last one did not."""

    def __init__(self, texts: Sequence[str], lang: str) -> None:
        lengths = map(len, spacy.blank(lang).pipe(texts))
        self._next: Iterator[tuple[str, int]] = cycle(list(zip(texts, lengths, strict=True)))

    def take(self, words: int) -> tuple[list[str], int]:
        """Texts with at least so many tokens in all, and their number of tokens."""
        texts, total = [], 0
        while total < words:
            text, length = next(self._next)
            texts.append(text)
            total += length
        return texts, total

"""Finding the cut-offs that give the best F1."""

from typing import NamedTuple

import numpy
from numpy.typing import NDArray

from .scoring import Tally

_GRID = numpy.linspace(-10, 10, 201)
_BLUR = 0.15
"""In logits. Counting a score near the cut-off as partly in steadies a small dev set."""
_PULL_TO_ZERO = 1e-5


class Fit(NamedTuple):
    """Two logits to subtract from scores, and the precision, recall and F1 that they give."""

    cutoffs: list[float]
    p: float
    r: float
    f: float


def fit_cutoffs(
    logits: NDArray,
    correct: NDArray,
    n_gold: int,
    groups: NDArray | None = None,
    *,
    lowest: float = -10.0,
) -> Fit | None:
    """The best cut-off for each of two groups of candidates, such as pairs within and across
    sentences. `n_gold` also counts what no candidate would find. None if there is no gold.
    """
    if not n_gold:
        return None
    groups = numpy.zeros(len(logits), dtype="int64") if groups is None else groups.astype("int64")
    bins = numpy.abs(numpy.round((logits.clip(-12, 12) + 12) * 10)).astype("int64") + 241 * groups
    passes = sigmoid((numpy.linspace(-12, 12, 241)[:, None] - _GRID) / _BLUR)
    found = numpy.bincount(bins, minlength=482).reshape(2, 241) @ passes
    right = numpy.bincount(bins, correct, minlength=482).reshape(2, 241) @ passes
    f = 2 * numpy.add.outer(*right) / (numpy.add.outer(*found) + n_gold)
    f -= _PULL_TO_ZERO * numpy.add.outer(_GRID**2, _GRID**2)
    f[lowest > _GRID] = -1
    cutoffs = _GRID[list(numpy.unravel_index(f.argmax(), f.shape))].round(2)
    chosen = logits >= cutoffs[groups]
    tally = Tally(int((chosen & correct).sum()), int(chosen.sum()), n_gold)
    return Fit(cutoffs.tolist(), tally.p, tally.r, tally.f)


def sigmoid(logits: NDArray) -> NDArray:
    return 1 / (1 + numpy.exp(numpy.minimum(-logits, 80)))

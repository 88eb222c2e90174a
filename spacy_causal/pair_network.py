"""The causal classifier of the `fast` and `accurate` presets.

Words are encoded once and events once. A pair costs a few look-ups and two small layers.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy
import torch
from torch import Tensor, nn

from spacy_events.layers import (
    BiRecurrent,
    Dropout,
    in_original_order,
    on_device,
    pad_ranges,
    range_means,
    segment_peak,
    similar_lengths,
    take,
)

from .pairs import PairBatch, PairLogits, pair_chunks
from .positions import EVENT_ROWS, PAIR_ROWS
from .representations import Combination, Representation, Representations
from .salience import Salience

_PAIRS_PER_CHUNK = 2048
_MOST_GAPS = 8


def _positions(rows: int, width: int) -> nn.EmbeddingBag:
    table = nn.EmbeddingBag(rows, width, mode="sum")
    nn.init.normal_(table.weight, std=0.1)
    return table


def _cosines(triggers: Tensor, batch: PairBatch) -> Tensor:
    directions = nn.functional.normalize(triggers)
    return torch.cat(
        [
            (take(directions, batch.first[some]) * take(directions, batch.second[some])).sum(1)
            for some in pair_chunks(batch, _PAIRS_PER_CHUNK)
        ]
    )


class EventEncoder(nn.Module):
    """A trigger with the words on either side of it, then a BiLSTM over the Doc's events.

    [words, width] and [events, input_width] → [events, width]
    """

    def __init__(self, *, input_width: int, width: int) -> None:
        super().__init__()
        self.dropout = Dropout()
        self.input = nn.Linear(input_width + 2 * width, width)
        self.position = _positions(EVENT_ROWS, width)
        self.lstm = BiRecurrent(nn.LSTM, input_width=width, hidden_width=width // 2)

    def forward(
        self, words: Tensor, triggers: Tensor, salience: Tensor | float, batch: PairBatch
    ) -> Tensor:
        stretches = segment_peak(words, batch.stretch_of, batch.n_stretches)
        sides = take(stretches, batch.sides).flatten(1)
        events = self.input(self.dropout(torch.cat([triggers, sides], 1)))
        events = nn.functional.gelu(events + self.position(batch.event_positions) + salience)
        starts, ends = batch.host.doc_edges[:-1], batch.host.doc_edges[1:]
        states, rows = [], []
        for group in similar_lengths(ends - starts, most_cells=2**14):
            padded, mask = pad_ranges(events, starts[group], ends[group])
            kept = numpy.arange(mask.shape[1]) < (ends - starts)[group, None]
            found = self.lstm(padded, mask).flatten(0, 1)
            states.append(take(found, on_device(found, numpy.flatnonzero(kept))))
            rows.append((starts[group, None] + numpy.arange(mask.shape[1]))[kept])
        return events + in_original_order(states, rows)


class Between(NamedTuple):
    totals: Tensor
    """[words + 1, width]: running sums, in double precision so that a batch doesn't change them."""
    peaks: Tensor
    """[events, gaps + 1, width]: the maximum from each event up to each of the next few."""


class WordsBetween(nn.Module):
    """The mean of the words between two events and, in one sentence, their maximum too."""

    def __init__(self, *, width: int) -> None:
        super().__init__()
        self.input = nn.Linear(width, 2 * width)

    def prepare(self, words: Tensor, batch: PairBatch) -> Between:
        means, peaks = self.input(words).chunk(2, 1)
        totals = nn.functional.pad(means, (0, 0, 1, 0)).cumsum(0, dtype=torch.float64)
        n = len(batch.starts)
        gaps = segment_peak(peaks, batch.gap_of, n + _MOST_GAPS + 1)
        running = [torch.zeros_like(gaps[:n])]
        for k in range(1, _MOST_GAPS + 1):
            running.append(running[-1].maximum(gaps[k : k + n]))
        return Between(totals, torch.stack(running, 1))

    def forward(self, between: Between, batch: PairBatch, first: Tensor, second: Tensor) -> Tensor:
        end = batch.starts[second]
        start = batch.ends[first].minimum(end)
        sums = (take(between.totals, end) - take(between.totals, start)).to(between.peaks.dtype)
        within = batch.sentence_of[batch.starts[first]] == batch.sentence_of[end]
        gaps = first * (_MOST_GAPS + 1) + (second - first).clamp(max=_MOST_GAPS) * within
        return sums / (end - start).clamp(min=1)[:, None] + take(between.peaks.flatten(0, 1), gaps)


class Rivals(nn.Module):
    """A second pass, in which a pair sees the strongest of its events' other pairs.

    [pairs, width] → [pairs, 3] to add to the first pass's logits, and no logits of twins.
    """

    def __init__(self, *, width: int) -> None:
        super().__init__()
        self.events = nn.Linear(2 * width, 2 * width)
        self.pair = nn.Linear(width, width)
        self.output = nn.Linear(width, 3)

    def strongest(self, pairs: Tensor, batch: PairBatch) -> Tensor:
        """[events, 2 * width]: over the pairs that an event opens, and over those it closes."""
        n = len(batch.starts)
        return torch.cat(
            [segment_peak(pairs, batch.first, n), segment_peak(pairs, batch.second, n)], 1
        )

    def revise(self, pairs: Tensor, events: Tensor, batch: PairBatch) -> Tensor:
        as_first, as_second = events.chunk(2, 1)
        logits = []
        for some in pair_chunks(batch, _PAIRS_PER_CHUNK):
            hidden = self.pair(pairs[some]) + take(as_first, batch.first[some])
            hidden = hidden + take(as_second, batch.second[some])
            logits.append(self.output(hidden.relu_()))
        return torch.cat(logits)

    def forward(self, pairs: Tensor, batch: PairBatch) -> tuple[Tensor, Tensor | None]:
        return self.revise(pairs, self.events(self.strongest(pairs, batch)), batch), None


class TwinRivals(Rivals):
    """A second pass in which a pair also sees the strongest pairs of its events' twins.

    Twins are mentions with the same causes and effects, such as "quake" in a headline and
    "earthquake" below. What a sentence says of one then counts for the other.
    """

    def __init__(self, *, width: int) -> None:
        super().__init__(width=width)
        self.twin = nn.Linear(width, 1)
        self.shared = nn.Linear(2 * width, 2 * width)

    def forward(self, pairs: Tensor, batch: PairBatch) -> tuple[Tensor, Tensor | None]:
        own, twins = self.strongest(pairs, batch), self.twin(pairs)
        mine = nn.functional.pad(own, (0, 1), value=1.0)  # the last column adds up the weights
        sums = mine.clone()
        for some in pair_chunks(batch, _PAIRS_PER_CHUNK):
            weights, first, second = twins[some].sigmoid(), batch.first[some], batch.second[some]
            sums.index_add_(0, first, weights * take(mine, second))
            sums.index_add_(0, second, weights * take(mine, first))
        events = self.events(own) + self.shared(sums[:, :-1] / sums[:, -1:])
        return self.revise(pairs, events, batch), twins[:, 0]


class PairScorer(nn.Module):
    """[words, input_width] → the logits of both passes, each [pairs, 3]."""

    def __init__(
        self,
        *,
        input_width: int,
        n_types: int,
        width: int,
        representations: Sequence[Representation],
        combination: Combination,
        second_pass: type[Rivals] = Rivals,
        salience: bool = False,
    ) -> None:
        super().__init__()
        self.reads_phrases = bool(representations)
        self.dropout = Dropout()
        self.events = EventEncoder(input_width=input_width, width=width)
        self.words = nn.Linear(input_width, width)
        with torch.no_grad():  # our encoder's first columns are its convolutions': start from them
            nn.init.eye_(self.words.weight)
        self.salience = Salience(width=width) if salience else None
        self.types = nn.Linear(width, n_types) if n_types else None
        self.likeness = nn.Linear(1, width)
        self.as_first = nn.Linear(width, 2 * width)
        self.as_second = nn.Linear(width, 2 * width)
        self.product = nn.Linear(width, width)
        self.position = _positions(PAIR_ROWS, width)
        self.between = WordsBetween(width=width)
        if representations:
            self.narrow = nn.Linear(width, width // 2)
            self.representations = Representations(
                width=width // 2, names=representations, combination=combination
            )
            self.widen = nn.Linear(self.representations.output_width, width)
        self.output = nn.Linear(width, 3)
        self.rivals = second_pass(width=width)
        self.output.bias.data[0] = 3.0

    def forward(self, vectors: Tensor, batch: PairBatch) -> PairLogits:
        triggers = range_means(vectors, batch.host.starts, batch.host.ends)
        cosines = _cosines(triggers, batch)
        salience = self.salience(cosines, batch) if self.salience else 0.0
        vectors = self.words(vectors)
        events = self.dropout(self.events(vectors, triggers, salience, batch))
        as_first, as_second = self.as_first(events), self.as_second(events)
        between = self.between.prepare(vectors, batch)
        if self.reads_phrases:
            words = self.narrow(vectors)
            texts, mask = pad_ranges(words, *batch.host.texts.T)
            states = self.representations.prepare(words, texts, mask, batch)
        chunks = []
        for some in pair_chunks(batch, _PAIRS_PER_CHUNK):
            first, second = batch.first[some], batch.second[some]
            first_added, first_factor = take(as_first, first).chunk(2, 1)
            second_added, second_factor = take(as_second, second).chunk(2, 1)
            hidden = self.product(first_factor * second_factor) + first_added + second_added
            hidden = hidden + self.position(batch.pair_positions[some])
            hidden = hidden + self.between(between, batch, first, second)
            hidden = hidden + self.likeness(cosines[some, None])
            if self.reads_phrases:
                extra = self.representations(states, batch, some)
                hidden = hidden + self.widen(self.dropout(extra))
            chunks.append(hidden.relu_())
        pairs = torch.cat(chunks)
        logits = self.output(pairs)
        types = self.types(events) if self.types and self.training else None
        revision, twins = self.rivals(pairs, batch)
        return PairLogits([logits, logits + revision], types, twins)

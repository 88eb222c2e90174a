"""The causality paper's classifier and its baselines, which differ in their columns.

A column maps a padded text [n, length, input_width] and its mask to a state for each word
[n, length, width] and one vector [n, width].
"""

from collections.abc import Callable, Sequence

import numpy
import torch
from torch import Tensor, nn

from spacy_events.layers import (
    MASKED,
    BiRecurrent,
    Dropout,
    in_original_order,
    masked_softmax,
    neighbours,
    on_device,
    pad_ranges,
    similar_lengths,
    take,
    windows,
)
from spacy_events.tokens import Ints

from .pairs import PairBatch, PairLogits, pair_chunks
from .representations import Combination, Representation, Representations, masked_mean

_PAIRS_PER_CHUNK = 512


class ConvolutionColumn(nn.Module):
    """A convolution of width 3 and max pooling."""

    def __init__(self, *, width: int) -> None:
        super().__init__()
        self.filters = nn.Linear(3 * width, width)

    def convolve(self, text: Tensor, mask: Tensor) -> Tensor:
        padded = nn.functional.pad(text * mask[..., None], (0, 0, 1, 1))
        stacked = torch.cat([padded[:, :-2], padded[:, 1:-1], padded[:, 2:]], 2)
        return self.filters(stacked).relu()

    def forward(self, text: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        states = self.convolve(text, mask)
        return states, states.masked_fill(~mask[..., None], MASKED).amax(1)


class ConvolutionGruColumn(ConvolutionColumn):
    """The paper's Figure 1: a convolution, a BiGRU, and self-attention."""

    def __init__(self, *, width: int) -> None:
        super().__init__(width=width)
        self.gru = BiRecurrent(nn.GRU, input_width=width, hidden_width=width // 2)
        self.attention = nn.Sequential(nn.Linear(width, width), nn.Tanh(), nn.Linear(width, 1))

    def forward(self, text: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        states = self.gru(self.convolve(text, mask), mask)
        weights = masked_softmax(self.attention(states)[..., 0], mask)
        return states, (weights[:, None] @ states)[:, 0]


class LstmColumn(nn.Module):
    """A BiLSTM and mean pooling."""

    def __init__(self, *, width: int) -> None:
        super().__init__()
        self.lstm = BiRecurrent(nn.LSTM, input_width=width, hidden_width=width // 2)

    def forward(self, text: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        states = self.lstm(text, mask)
        return states, masked_mean(states, mask)


class ColumnClassifier(nn.Module):
    """One column for each event, with shared weights, and a third for both events' texts joined.

    Either kind may be left out. The columns' vectors and any representations go to one classifier.
    The context of the gated attention is encoded by a convolution over the whole text, once.
    [words, input_width] → [pairs, 3].
    """

    reads_phrases = True

    def __init__(
        self,
        *,
        input_width: int,
        n_types: int,
        width: int,
        event_column: Callable[..., nn.Module] | None,
        pair_column: Callable[..., nn.Module] | None,
        representations: Sequence[Representation] = (),
        combination: Combination = "concatenate",
    ) -> None:
        super().__init__()
        self.dropout = Dropout()
        self.input = nn.Linear(input_width, width)
        self.event_column = event_column(width=width) if event_column else None
        self.pair_column = pair_column(width=width) if pair_column else None
        features = width * (2 * bool(event_column) + bool(pair_column))
        self.representations = None
        if representations:
            self.context = nn.Linear(3 * width, width)
            self.representations = Representations(
                width=width, names=representations, combination=combination
            )
            features += self.representations.output_width
        self.classifier = nn.Sequential(nn.Linear(features, width), nn.ReLU(), nn.Linear(width, 3))

    def forward(self, vectors: Tensor, batch: PairBatch) -> PairLogits:
        words, host = self.input(self.dropout(vectors)), batch.host
        if self.event_column:
            texts, mask = pad_ranges(words, *host.texts.T)
            texts, events = self.event_column(texts, mask)
        if self.representations:
            around = on_device(words, neighbours(host.sentence_of, 1))
            context = self.context(windows(words, around)).tanh()
            states = self.representations.prepare(context, texts, mask, batch)
        logits = []
        for some in pair_chunks(batch, _PAIRS_PER_CHUNK):
            parts = []
            if self.event_column:
                parts += [take(events, batch.first[some]), take(events, batch.second[some])]
            if self.pair_column:
                both = host.texts[host.first[some]], host.texts[host.second[some]]
                parts.append(self._read_both(words, *both))
            if self.representations:
                parts.append(self.representations(states, batch, some))
            logits.append(self.classifier(self.dropout(torch.cat(parts, 1))))
        return PairLogits([torch.cat(logits)])

    def _read_both(self, words: Tensor, first: Ints, second: Ints) -> Tensor:
        assert self.pair_column
        first_length = first[:, 1:] - first[:, :1]
        lengths = first_length[:, 0] + second[:, 1] - second[:, 0]
        groups = similar_lengths(lengths, most_cells=2**14)
        vectors = []
        for g in groups:
            steps = numpy.arange(lengths[g].max())
            later = second[g, :1] - first_length[g]
            index = numpy.where(steps < first_length[g], first[g, :1], later) + steps
            text = take(words, on_device(words, index.clip(max=len(words) - 1)))
            vectors.append(self.pair_column(text, on_device(words, steps < lengths[g, None]))[1])
        return in_original_order(vectors, groups)

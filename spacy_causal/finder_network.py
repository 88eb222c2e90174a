"""The network of `event_finder`: trigger spans, then each trigger's type and arguments."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from spacy_events.layers import MASKED, Dropout, WindowLayers, range_means, take

ARGUMENT_REACH = 40
"""How many words from its trigger an argument may lie."""

_RANK = 32


class Triggers(NamedTuple):
    """Some triggers, and the words that could be in each one's arguments."""

    starts: Any
    """[events]"""
    ends: Any
    owners: Any
    """[candidates]: the event."""
    words: Any
    """[candidates]: the word."""
    positions: Any
    """[candidates, 3]: its signed distance in words, events and punctuation marks, as rows."""
    host: Any = None


class FinderBatch(NamedTuple):
    sentence_of: Any
    """[words]"""
    triggers: Triggers | None = None
    host: Any = None


class FinderOutputs(NamedTuple):
    states: Tensor
    """[words, width], for `describe`."""
    spans: Tensor
    """[words, longest]: the logit that a trigger starts here and has 1, 2, ... words."""
    types: Tensor | None = None
    """[events, types]"""
    tags: Tensor | None = None
    """[candidates, 1 + 2 * roles]: outside, then each role's first word and later word."""


class SpanScorer(nn.Module):
    """A span's score is its first word's, its last word's, their match, and its length's."""

    def __init__(self, *, width: int, longest: int) -> None:
        super().__init__()
        self.edges = nn.Linear(width, 2 + 2 * _RANK if longest > 1 else 2)
        self.lengths = nn.Parameter(torch.full((longest,), -3.0))

    def forward(self, states: Tensor, sentence_of: Tensor) -> Tensor:
        n, longest = len(states), len(self.lengths)
        first, last = self.edges(states).chunk(2, 1)
        last = nn.functional.pad(last, (0, 0, 0, longest - 1))
        matches = [(first[:, 1:] * last[k : k + n, 1:]).sum(1) for k in range(longest)]
        scores = first[:, :1] + last[:, 0].unfold(0, longest, 1) + self.lengths
        ahead = nn.functional.pad(sentence_of, (0, longest - 1), value=-1).unfold(0, longest, 1)
        scores = scores + torch.stack(matches, 1) / _RANK**0.5
        return scores.masked_fill(ahead != sentence_of[:, None], MASKED)


class ArgumentTagger(nn.Module):
    """Tags each word near a trigger as outside, or as starting or continuing a role."""

    def __init__(self, *, width: int, n_roles: int, hidden_width: int = 48) -> None:
        super().__init__()
        self.word = nn.Linear(width, hidden_width)
        self.trigger = nn.Linear(width, hidden_width, bias=False)
        self.position = nn.EmbeddingBag(3 * (2 * ARGUMENT_REACH + 1), hidden_width, mode="sum")
        nn.init.normal_(self.position.weight, std=0.1)
        self.output = nn.Linear(hidden_width, 1 + 2 * n_roles)

    def forward(self, states: Tensor, events: Tensor, triggers: Triggers) -> Tensor:
        hidden = take(self.word(states), triggers.words)
        hidden = hidden + take(self.trigger(events), triggers.owners)
        return self.output((hidden + self.position(triggers.positions)).relu_())


class SpanFinder(nn.Module):
    def __init__(
        self,
        *,
        input_width: int,
        longest: int,
        n_types: int,
        n_roles: int,
        width: int,
        dilations: Sequence[int],
    ) -> None:
        super().__init__()
        self.input = nn.Linear(input_width, width) if dilations else nn.Identity()
        width = width if dilations else input_width
        self.context = WindowLayers(width=width, dilations=dilations)
        self.norm = nn.LayerNorm(width)
        self.dropout = Dropout()
        self.spans = SpanScorer(width=width, longest=longest)
        self.types = nn.Linear(width, n_types) if n_types else None
        self.arguments = ArgumentTagger(width=width, n_roles=n_roles) if n_roles else None

    def forward(self, vectors: Tensor, batch: FinderBatch) -> FinderOutputs:
        states = self.context(self.input(vectors), batch.host.sentence_of)
        states = self.dropout(self.norm(states))
        spans = self.spans(states, batch.sentence_of)
        if batch.triggers is None:
            return FinderOutputs(states, spans)
        return FinderOutputs(states, spans, *self.describe(states, batch.triggers))

    def describe(self, states: Tensor, triggers: Triggers) -> tuple[Tensor | None, Tensor | None]:
        events = range_means(states, triggers.host.starts, triggers.host.ends)
        return (
            self.types(events) if self.types else None,
            self.arguments(states, events, triggers) if self.arguments else None,
        )

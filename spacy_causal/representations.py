"""The causality paper's three event representations. Equation numbers are the paper's."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy
import torch
from torch import Tensor, nn

from spacy_events.layers import masked_softmax, on_device, range_means, take
from spacy_events.tokens import Ints

from .pairs import PairBatch

Combination = Literal["concatenate", "add", "multiply"]
Representation = Literal["tensor", "interactive", "gated"]

_LONGEST_CONTEXT = 64


def combine(parts: Sequence[Tensor], how: Combination) -> Tensor:
    """The paper's C(A, B)."""
    if how == "concatenate":
        return torch.cat(list(parts), -1)
    return torch.stack(list(parts)).sum(0) if how == "add" else torch.stack(list(parts)).prod(0)


def masked_mean(values: Tensor, mask: Tensor) -> Tensor:
    """[n, length, width] → [n, width]"""
    return ((mask / mask.sum(1, keepdim=True))[:, None] @ values)[:, 0]


class RoleTensor(nn.Module):
    """Eq. 1 and 2: a trigger composed with its subject and its object. [events, width] each.

    The bilinear tensor has low rank: slice k is the sum over r of mix[k, r] · left[r] ⊗ right[r].
    """

    def __init__(self, *, width: int, rank: int = 32) -> None:
        super().__init__()
        self.left = nn.Linear(width, rank, bias=False)
        self.right = nn.Linear(width, rank, bias=False)
        self.mix = nn.Linear(rank, width, bias=False)
        self.linear = nn.Linear(2 * width, width)
        self.roles = nn.Linear(2 * width, width, bias=False)
        self.missing = nn.Parameter(torch.zeros(2, width))

    def compose(self, argument: Tensor, trigger: Tensor) -> Tensor:
        bilinear = self.mix(self.left(argument) * self.right(trigger))
        return (bilinear + self.linear(torch.cat([argument, trigger], 1))).tanh()

    def forward(self, words: Tensor, batch: PairBatch) -> Tensor:
        host, composed = batch.host, []
        trigger = range_means(words, host.starts, host.ends)
        for (starts, ends), missing in zip(
            (host.subjects.T, host.objects.T), self.missing, strict=True
        ):
            found, given = range_means(words, starts, ends), on_device(words, ends > starts)
            composed.append(self.compose(found.where(given[:, None], missing), trigger))
        return self.roles(torch.cat(composed, 1))


def interactive_attention(
    first: Tensor, first_mask: Tensor, second: Tensor, second_mask: Tensor
) -> Tensor:
    """Eq. 3 to 6: each event's words, weighted by the other's. [pairs, length, width] each, to
    [pairs, 2 * width].
    """
    matches = first @ second.mT
    alpha = masked_mean(masked_softmax(matches.mT, first_mask[:, None]), second_mask)
    beta = masked_mean(masked_softmax(matches, second_mask[:, None]), first_mask)
    return torch.cat([alpha[:, None] @ first, beta[:, None] @ second], 2)[:, 0]


class GatedAttention(nn.Module):
    """Eq. 7 and 8: each word of the context, gated by what it attends to in an event, and the mean
    of those combined with the event. [pairs, length, width] each, to [pairs, width].
    """

    def __init__(self, *, width: int, combination: Combination) -> None:
        super().__init__()
        self.combination: Combination = combination
        self.output = nn.Linear(width * (2 if combination == "concatenate" else 1), width)

    def forward(
        self, event: Tensor, event_mask: Tensor, context: Tensor, context_mask: Tensor
    ) -> Tensor:
        gated = context * (masked_softmax(context @ event.mT, event_mask[:, None]) @ event)
        parts = masked_mean(gated, context_mask), masked_mean(event, event_mask)
        return self.output(combine(parts, self.combination))


def context_between(words: Tensor, starts: Ints, ends: Ints) -> tuple[Tensor, Tensor]:
    """The words of each range, padded, and their mask. A long range loses its middle."""
    lengths = numpy.minimum(ends - starts, _LONGEST_CONTEXT)
    steps = numpy.arange(lengths.max())
    skipped = (ends - starts - lengths)[:, None] * (steps >= _LONGEST_CONTEXT // 2)
    index = (starts[:, None] + steps + skipped).clip(max=len(words) - 1)
    return take(words, on_device(words, index)), on_device(words, steps < lengths[:, None])


class EventStates(NamedTuple):
    """What is computed once for all of an event's pairs."""

    words: Tensor
    """[words, width]"""
    texts: Tensor
    """[events, length, width]"""
    mask: Tensor
    tensors: Tensor | None


class Representations(nn.Module):
    """Any of the three representations of a pair, combined: [pairs, output_width]."""

    def __init__(
        self, *, width: int, names: Sequence[Representation], combination: Combination
    ) -> None:
        super().__init__()
        if unknown := set(names) - {"tensor", "interactive", "gated"}:
            raise ValueError(f"Unknown representations {unknown}: use tensor, interactive, gated.")
        self.combination: Combination = combination
        self.tensor = RoleTensor(width=width) if "tensor" in names else None
        self.interactive = "interactive" in names
        self.gated = None
        if "gated" in names:
            self.gated = GatedAttention(width=width, combination=combination)
        self.output_width = 2 * width * (len(set(names)) if combination == "concatenate" else 1)

    def prepare(self, words: Tensor, texts: Tensor, mask: Tensor, batch: PairBatch) -> EventStates:
        return EventStates(words, texts, mask, self.tensor(words, batch) if self.tensor else None)

    def forward(self, states: EventStates, batch: PairBatch, some: slice) -> Tensor:
        first, second, parts = batch.first[some], batch.second[some], []
        if states.tensors is not None:
            parts.append(torch.cat([take(states.tensors, first), take(states.tensors, second)], 1))
        if self.interactive or self.gated:
            one, other = ((take(states.texts, i), states.mask[i]) for i in (first, second))
        if self.interactive:
            parts.append(interactive_attention(*one, *other))
        if self.gated:
            host = batch.host
            ends = numpy.maximum(host.ends[host.first[some]], host.ends[host.second[some]])
            context = context_between(states.words, host.starts[host.first[some]], ends)
            parts.append(torch.cat([self.gated(*one, *context), self.gated(*other, *context)], 1))
        return combine(parts, self.combination)

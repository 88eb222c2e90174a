"""THEED in which every type looks at every word, for the `fast` and `accurate` presets."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

from spacy_events.layers import Dropout, segment_sum, take

from .modules import Concepts, Parts, Pooling, Sentences, TypeNetwork, TypeScores


class TypeSide(NamedTuple):
    weight: Tensor
    """[types, width]"""
    bias: Tensor
    """[types]"""


def competing_odds(logits: Tensor) -> Tensor:
    """[words, types]: a word's odds of showing each type, as against any other type or none."""
    weights = logits.clamp(-30, 12).exp()
    return weights / (1 + weights.sum(1, keepdim=True) - weights).clamp(min=1)


class PooledTheed(TypeNetwork):
    """The word level adds up each word's odds for a type; the context level reads the mean word.

    A type's vector is a learned one plus its concepts', weighted by their confidences, so that a
    type with few examples starts from what its concepts mean. The mean word also sets which features of
    the sentence's words count most. λ (`word_level`) mixes the levels' logits.
    """

    center: Tensor
    spread: Tensor
    learn_rate_scale = 0.7
    decay_scale = 6.0

    def __init__(
        self,
        *,
        input_width: int,
        sizes: dict[str, int],
        word_level: float,
        concept_scale: float,
        pooling: Pooling,
        directions: Sequence[str],
    ) -> None:
        super().__init__()
        larger = max(word_level, 1 - word_level)
        self.mix = word_level / larger, (1 - word_level) / larger
        self.concept_scale = concept_scale / input_width**0.5
        self.concepts = Concepts(
            width=input_width, sizes=sizes, pooling=pooling, directions=directions
        )
        self.dropout = Dropout()
        self.types = nn.Linear(input_width, sizes["types"])
        self.any_event = nn.Linear(input_width, 1)
        self.context = nn.Linear(input_width, sizes["types"])
        self.emphasis = nn.Linear(input_width, input_width, bias=False)
        for parameter in self.parameters():
            nn.init.zeros_(parameter)
        self.register_buffer("center", torch.zeros(input_width))
        self.register_buffer("spread", torch.ones(1))
        self._fixed_concepts: Tensor | None = None

    def prepare(self, sample: Tensor, priors: Tensor) -> None:
        self.center.copy_(sample.mean(0))
        self.spread.copy_((sample - self.center).std().nan_to_num(1).clamp(min=1e-3))
        self.types.bias.copy_(priors.logit() - 4)

    def concept_vectors(self) -> Tensor:
        """[types, 2, concepts, width]: each concept's share of its type's vector."""
        phrases = nn.functional.normalize(self.concepts() - self.concepts.word_vectors.mean(0))
        shares = take(phrases, self.concepts.members) * self.concepts.weights[..., None]
        length = shares.sum((1, 2), keepdim=True).norm(dim=3, keepdim=True).clamp(min=1e-3)
        return shares * (self.concept_scale / length)

    def compute_type_side(self) -> TypeSide:
        concepts = self._fixed_concepts if self.training else None
        if concepts is None:
            concepts = self.concept_vectors().sum((1, 2))
            if self.training and not concepts.requires_grad:
                self._fixed_concepts = concepts
        weight = self.types.weight + self.any_event.weight + concepts
        return TypeSide(weight, self.types.bias + self.any_event.bias)

    def forward(self, vectors: Tensor, batch: Sentences) -> TypeScores:
        sentence_of, lengths = batch.sentence_of, batch.edges.diff()
        words = self.dropout(vectors - self.center)
        context = segment_sum(words, sentence_of, len(lengths)) / (lengths[:, None] * self.spread)
        words = words * take(self.emphasis(context).sigmoid() * (2 / self.spread), sentence_of)
        odds = competing_odds(nn.functional.linear(words, *self.type_side()))
        totals = segment_sum(odds, sentence_of, len(lengths))
        by_word = totals.log() * self.mix[0]
        by_context = self.context(context) * self.mix[1]
        if not batch.explain:
            return TypeScores(by_word + by_context, odds)
        weights = odds / take(totals, sentence_of)
        sizes = lengths.tolist()
        attended = [a.T @ w for a, w in zip(weights.split(sizes), words.split(sizes), strict=True)]
        by_concept = torch.einsum("stw,tdcw->stdc", torch.stack(attended), self.concept_vectors())
        parts = Parts(weights, torch.stack([by_word, by_context], 2), by_concept * self.mix[0])
        return TypeScores(by_word + by_context, odds, parts)

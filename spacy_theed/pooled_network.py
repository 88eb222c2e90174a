"""THEED in which every type looks at every word, for the `fast` and `accurate` presets."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

from spacy_events.layers import Dropout, in_blocks, take

from .modules import Concepts, Parts, Pooling, Sentences, TypeNetwork, TypeScores


class TypeSide(NamedTuple):
    """The network's weights with its concepts and constant factors folded in."""

    word_weight: Tensor
    """[width, types]"""
    word_bias: Tensor
    context_weight: Tensor
    """[width, width + types]: the emphasis on each feature, then the context level."""
    context_bias: Tensor


def competing_odds(logits: Tensor) -> Tensor:
    """[words, types]: a word's odds of showing each type, as against any other type or none."""
    weights = logits.clamp_(-30, 12).exp_()
    return weights / (weights.sum(1, keepdim=True).add_(1) - weights).clamp_(min=1)


class PooledTheed(TypeNetwork):
    """The word level adds up each word's odds for a type; the context level reads the mean word.

    A type's vector is a learned one plus its concepts', weighted by their confidences, so that a
    type with few examples starts from what its concepts mean. The mean word also sets which
    features of the sentence's words count most. λ (`word_level`) mixes the levels' logits.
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
        weight = (self.types.weight + self.any_event.weight + concepts) * (2 / self.spread)
        of_context = torch.cat([self.emphasis.weight, self.context.weight * self.mix[1]])
        return TypeSide(
            weight.T.contiguous(),
            self.types.bias + self.any_event.bias,
            (of_context / self.spread).T.contiguous(),
            torch.cat([torch.zeros_like(self.center), self.context.bias * self.mix[1]]),
        )

    def forward(self, vectors: Tensor, batch: Sentences) -> TypeScores:
        """A prediction overwrites `vectors`, which saves a copy of the largest tensor."""
        side, sentence_of, width = self.type_side(), batch.sentence_of, vectors.shape[1]
        words = self.dropout(vectors - self.center) if self.training else vectors.sub_(self.center)
        rows, starts = torch.arange(len(words), device=words.device), batch.edges[:-1]
        # `embedding_bag` is torch's quickest way to add up runs of rows.
        means = torch.embedding_bag(words, rows, starts)[0].div_(batch.edges.diff()[:, None])
        context = torch.addmm(side.context_bias, means, side.context_weight)
        emphasis = context[:, :width].sigmoid()

        def score_words(some: slice) -> Tensor:
            stressed = emphasis.index_select(0, sentence_of[some]).mul_(words[some])
            return competing_odds(torch.addmm(side.word_bias, stressed, side.word_weight))

        odds = in_blocks(score_words, len(words), words.is_cpu)
        totals = torch.embedding_bag(odds, rows, starts)[0]
        by_word, by_context = totals.log(), context[:, width:]
        logits = by_context.add(by_word, alpha=self.mix[0])
        if not batch.explain:
            return TypeScores(logits, odds)
        weights = odds / take(totals, sentence_of)
        words = words * take(emphasis, sentence_of) * (2 / self.spread)
        sizes = (batch.host.edges[1:] - batch.host.edges[:-1]).tolist()
        attended = [a.T @ w for a, w in zip(weights.split(sizes), words.split(sizes), strict=True)]
        by_concept = torch.einsum("stw,tdcw->stdc", torch.stack(attended), self.concept_vectors())
        parts = Parts(
            weights, torch.stack([by_word * self.mix[0], by_context], 2), by_concept * self.mix[0]
        )
        return TypeScores(logits, odds, parts)

"""What every THEED network shares: its inputs and outputs, and the concept vectors."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple, Self

import torch
from torch import Tensor, nn

from spacy_events.layers import MASKED, masked_softmax, take

DIRECTIONS = ("superordinate", "subordinate")

Pooling = Literal["attention", "max", "mean"]


class Sentences(NamedTuple):
    """How a batch's words divide into sentences."""

    sentence_of: Any
    """[words]"""
    edges: Any
    """[sentences + 1]"""
    explain: bool = False
    host: Any = None


class Parts(NamedTuple):
    """How a network came to its scores."""

    word_weights: Tensor
    """[words, types], summing to 1 over a sentence."""
    levels: Tensor
    """[sentences, types, 2]: the word level's and the context level's part."""
    concepts: Tensor
    """[sentences, types, 2 directions, concepts]: each concept's part."""


class TypeScores(NamedTuple):
    logits: Tensor
    """[sentences, types]"""
    word_scores: Tensor
    """[words, types]. A sentence's highest is its evidence for the type."""
    parts: Parts | None = None


class PhrasePooling(nn.Module):
    """Eq. 9 to 11, one vector for each concept phrase.

    [words, width] and their rows [phrases, longest] → [phrases, width]. The paper's layer norm
    and dropout come after it, in the network that wants them.
    """

    def __init__(self, *, width: int, pooling: Pooling) -> None:
        super().__init__()
        self.pooling = pooling
        self.query = nn.Parameter(torch.zeros(width)) if pooling == "attention" else None

    def forward(self, words: Tensor, phrases: Tensor) -> Tensor:
        mask, rows = phrases >= 0, phrases.clamp(min=0)
        if self.pooling == "max":
            return take(words, rows).masked_fill(~mask[..., None], MASKED).amax(1)
        if self.query is None:
            weights = mask / mask.sum(1, keepdim=True)
        else:
            weights = masked_softmax(take(words @ self.query, rows) / len(self.query) ** 0.5, mask)
        return nn.functional.embedding_bag(rows, words, mode="sum", per_sample_weights=weights)


class Concepts(nn.Module):
    """Each type's concepts: their words' vectors, fixed at initialisation, and confidences.

    Buffers:
        word_vectors: [concept words, width].
        phrases: [phrases, longest], rows of `word_vectors`, padded with -1.
        members: [types, 2 directions, concepts], rows of `phrases`.
        confidences: like `members`. Each list sums to 1, and its padding is 0.
    """

    word_vectors: Tensor
    phrases: Tensor
    members: Tensor
    confidences: Tensor

    def __init__(
        self, *, width: int, sizes: dict[str, int], pooling: Pooling, directions: Sequence[str]
    ) -> None:
        super().__init__()
        if not directions or not set(directions) <= set(DIRECTIONS):
            raise ValueError(f"`directions` must hold one or both of {DIRECTIONS}: {directions}")
        lists = sizes["types"], 2, sizes["concepts"]
        phrases = torch.zeros(sizes["phrases"], sizes["longest"], dtype=torch.int32)
        self.register_buffer("word_vectors", torch.zeros(sizes["words"], width))
        self.register_buffer("phrases", phrases)
        self.register_buffer("members", torch.zeros(lists, dtype=torch.int32))
        self.register_buffer("confidences", torch.zeros(lists))
        shares = torch.tensor([[float(name in directions)] for name in DIRECTIONS])
        self.register_buffer("shares", shares / shares.sum(), persistent=False)
        self.pool = PhrasePooling(width=width, pooling=pooling)

    @property
    def weights(self) -> Tensor:
        """[types, 2, concepts], summing to 1 for each type over the directions in use."""
        return self.confidences * self.shares  # type: ignore[operator]

    def forward(self) -> Tensor:
        """[phrases, width]"""
        return self.pool(self.word_vectors, self.phrases)


class TypeNetwork(nn.Module):
    """A network whose type side is computed once for all predictions, until the weights change."""

    concepts: Concepts
    _type_side: Any = None

    def compute_type_side(self) -> Any:
        raise NotImplementedError

    def type_side(self) -> Any:
        if self.training:
            return self.compute_type_side()
        if self._type_side is None:
            self._type_side = self.compute_type_side()
        return self._type_side

    def train(self, mode: bool = True) -> Self:
        self._type_side = None
        return super().train(mode)

    def prepare(self, sample: Tensor, priors: Tensor) -> None:
        """Adapt to a sample of word vectors and each type's share of the labelled texts."""

"""THEED as published. Equation numbers are the paper's."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from spacy_events.layers import (
    MASKED,
    BiRecurrent,
    Dropout,
    in_original_order,
    masked_softmax,
    pad_ranges,
    similar_lengths,
    take,
)

from .modules import Concepts, Parts, Pooling, Sentences, TypeNetwork, TypeScores


class InstanceEncoding(nn.Module):
    """Eq. 2 to 6: a BiLSTM, its final states, and the K words that attend most to those.

    [sentences, length, input_width] → the context [sentences, width], the chosen words
    [sentences, K, width], and their positions [sentences, K], which are -1 past a sentence's end.
    """

    def __init__(self, *, input_width: int, width: int, top_k: int) -> None:
        super().__init__()
        self.top_k = top_k
        self.lstm = BiRecurrent(nn.LSTM, input_width=input_width, hidden_width=width // 2)

    def forward(self, words: Tensor, mask: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        states = self.lstm(words, mask)
        n, length, width = states.shape
        rows = torch.arange(n, device=states.device) * length
        flat = states.flatten(0, 1)
        last = take(flat, rows + mask.sum(1) - 1)
        context = torch.cat([last[:, : width // 2], states[:, 0, width // 2 :]], 1)
        attention = (states.detach() @ context.detach()[..., None])[..., 0]
        attention = nn.functional.pad(
            attention.masked_fill(~mask, -torch.inf), (0, self.top_k), value=-torch.inf
        )
        highest, positions = attention.topk(self.top_k)
        positions = positions.masked_fill(highest.isinf(), -1)
        return context, take(flat, rows[:, None] + positions.clamp(min=0)), positions


class PaperTheed(TypeNetwork):
    """Eq. 12 to 17: each type attends to the K words, and both levels meet its concepts.

    A fixed term in Eq. 15 starts each type at its frequency. Without it, training begins by
    saturating the LSTM to push every score down.
    """

    priors: Tensor

    def __init__(
        self,
        *,
        input_width: int,
        sizes: dict[str, int],
        width: int,
        top_k: int,
        word_level: float,
        pooling: Pooling,
        directions: Sequence[str],
    ) -> None:
        super().__init__()
        self.word_level = word_level
        self.dropout = Dropout()
        self.instance = InstanceEncoding(input_width=input_width, width=width, top_k=top_k)
        self.types = nn.Parameter(torch.randn(sizes["types"], width) * 0.5)
        self.concepts = Concepts(
            width=input_width, sizes=sizes, pooling=pooling, directions=directions
        )
        self.norm = nn.LayerNorm(input_width)
        self.bilinear = nn.Linear(input_width, width, bias=False)
        self.register_buffer("priors", torch.zeros(sizes["types"]))

    def prepare(self, sample: Tensor, priors: Tensor) -> None:
        self.priors.copy_(priors.logit())

    def compute_type_side(self) -> Tensor:
        """W·V of Eq. 15: [types, 2 * concepts, width]."""
        vectors = self.bilinear(self.dropout(self.norm(self.concepts())))
        return take(vectors, self.concepts.members.flatten(1))

    def forward(self, vectors: Tensor, batch: Sentences) -> TypeScores:
        starts, ends = batch.host.edges[:-1], batch.host.edges[1:]
        groups = similar_lengths(ends - starts, most_cells=8192)
        vectors = self.dropout(vectors)
        encoded = [self.instance(*pad_ranges(vectors, starts[g], ends[g])) for g in groups]
        context, words, positions = (
            in_original_order(parts, groups) for parts in zip(*encoded, strict=True)
        )
        chosen = positions >= 0
        attention = masked_softmax(words @ self.types.T, chosen[..., None], dim=1)  # Eq. 13
        concepts = self.type_side()
        by_word = torch.einsum("skt,skw->tsw", attention, words) @ concepts.mT  # Eq. 12 and 15
        by_context = (context * self.types[:, None]) @ concepts.mT  # Eq. 14 and 15
        matches = (torch.stack([by_word, by_context]) + self.priors[:, None, None]).sigmoid()
        mix = matches.new_tensor([self.word_level, 1 - self.word_level])
        weights = self.concepts.weights.flatten(1)
        levels = (matches @ weights[..., None])[..., 0].permute(2, 1, 0) * mix  # Eq. 16
        logits = levels.sum(2).logit(eps=1e-6)  # Eq. 17
        word_scores = vectors.new_full((len(vectors) + 1, len(self.types)), MASKED)
        if not self.training:  # the extra row takes what was not chosen
            rows = (batch.edges[:-1, None] + positions).where(chosen, len(vectors))
            word_scores[rows] = attention
        word_scores = word_scores[:-1]
        if not batch.explain:
            return TypeScores(logits, word_scores)
        by_concept = torch.einsum("ltsc,l,tc->stc", matches, mix, weights).unflatten(2, (2, -1))
        return TypeScores(logits, word_scores, Parts(word_scores.clamp(min=0), levels, by_concept))

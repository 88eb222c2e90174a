"""Losses over (text, type) pairs. Each maps logits and 0/1 labels to a loss for each pair."""

from collections.abc import Callable
from functools import partial

from spacy import registry
from torch import Tensor, nn

Loss = Callable[[Tensor, Tensor], Tensor]


def _squared(logits: Tensor, labels: Tensor, *, beta: float) -> Tensor:
    return (logits.sigmoid() - labels) ** 2 * (1 + beta * labels)


def _cross_entropy(logits: Tensor, labels: Tensor, *, beta: float) -> Tensor:
    losses = nn.functional.binary_cross_entropy_with_logits(logits, labels, reduction="none")
    return losses * (1 + beta * labels)


@registry.losses("spacy_theed.BiasedSquaredLoss.v1")
def biased_squared_loss(beta: float = 1.0) -> Loss:
    """Eq. 19: a positive pair counts 1 + β times. Its L2 term is the optimizer's."""
    return partial(_squared, beta=beta)


@registry.losses("spacy_theed.BiasedCrossEntropy.v1")
def biased_cross_entropy(beta: float = 0.0) -> Loss:
    return partial(_cross_entropy, beta=beta)

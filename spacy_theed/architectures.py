"""THEED's networks as registered Thinc architectures."""

from collections.abc import Sequence
from functools import partial

from spacy import registry
from thinc.api import Model

from spacy_events.adapter import Head, wrap_head

from .modules import DIRECTIONS, Pooling
from .paper_network import PaperTheed
from .pooled_network import PooledTheed


@registry.architectures("spacy_theed.PaperTheed.v1")
def build_paper_theed(
    tok2vec: Model,
    width: int = 128,
    top_k: int = 8,
    word_level: float = 0.3,
    pooling: Pooling = "attention",
    directions: Sequence[str] = DIRECTIONS,
    learn_rate_scale: float = 1.0,
) -> Head:
    """THEED as published: a BiLSTM, and the top K words chosen before the type is known."""
    build = partial(
        PaperTheed,
        width=width,
        top_k=top_k,
        word_level=_share(word_level),
        pooling=pooling,
        directions=directions,
    )
    return wrap_head("paper_theed", tok2vec, build, learn_rate_scale)


@registry.architectures("spacy_theed.PooledTheed.v1")
def build_pooled_theed(
    tok2vec: Model,
    word_level: float = 0.7,
    concept_scale: float = 10.0,
    pooling: Pooling = "mean",
    directions: Sequence[str] = DIRECTIONS,
    learn_rate_scale: float = 1.0,
    beside: Model | None = None,
) -> Head:
    """THEED in which every type scores every word. `beside` adds a second, small encoder."""
    build = partial(
        PooledTheed,
        word_level=_share(word_level),
        concept_scale=concept_scale,
        pooling=pooling,
        directions=directions,
    )
    return wrap_head("pooled_theed", tok2vec, build, learn_rate_scale, beside)


def _share(word_level: float) -> float:
    if not 0 <= word_level <= 1:
        raise ValueError(f"`word_level`, the paper's λ, must be from 0 to 1: {word_level}")
    return word_level

"""The finder's and the causal classifiers' networks as registered Thinc architectures."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from spacy import registry
from thinc.api import Model

from spacy_events.adapter import Head, wrap_head

from .columns import ColumnClassifier, ConvolutionColumn, ConvolutionGruColumn, LstmColumn
from .finder_network import SpanFinder
from .pair_network import PairScorer, TwinRivals
from .representations import Combination, Representation


@registry.architectures("spacy_causal.SpanFinder.v1")
def build_span_finder(
    tok2vec: Model, dilations: Sequence[int] = (), width: int = 96, learn_rate_scale: float = 1.0
) -> Head:
    """`dilations` adds convolutions of `width`, for an encoder that sees no context itself."""
    build = partial(SpanFinder, width=width, dilations=dilations)
    return wrap_head("span_finder", tok2vec, build, learn_rate_scale)


@registry.architectures("spacy_causal.PairScorer.v1")
def build_pair_scorer(
    tok2vec: Model,
    width: int = 64,
    representations: Sequence[Representation] = (),
    combination: Combination = "concatenate",
    learn_rate_scale: float = 1.0,
) -> Head:
    """A classifier that does little for each pair."""
    build = partial(
        PairScorer, width=width, representations=representations, combination=combination
    )
    return wrap_head("pair_scorer", tok2vec, build, learn_rate_scale)


@registry.architectures("spacy_causal.TwinPairScorer.v1")
def build_twin_pair_scorer(
    tok2vec: Model,
    width: int = 64,
    salience: bool = True,
    representations: Sequence[Representation] = (),
    combination: Combination = "concatenate",
    learn_rate_scale: float = 1.0,
) -> Head:
    """The same, with evidence shared between mentions of one event: `fast`'s and `accurate`'s."""
    paper: dict[str, Any] = {"representations": representations, "combination": combination}
    build = partial(PairScorer, width=width, second_pass=TwinRivals, salience=salience, **paper)
    return wrap_head("pair_scorer", tok2vec, build, learn_rate_scale)


def _columns(name: str, tok2vec: Model, width: int, event: Any, pair: Any, **more: Any) -> Head:
    build = partial(ColumnClassifier, width=width, event_column=event, pair_column=pair, **more)
    return wrap_head(name, tok2vec, build, 1.0)


@registry.architectures("spacy_causal.MCGRU.v1")
def build_mcgru(
    tok2vec: Model,
    width: int = 128,
    representations: Sequence[Representation] = ("tensor", "interactive", "gated"),
    combination: Combination = "concatenate",
) -> Head:
    """The paper's model. With no representations it is the paper's MCGRU baseline."""
    column = ConvolutionGruColumn
    more = {"representations": representations, "combination": combination}
    return _columns("mcgru", tok2vec, width, column, column, **more)


@registry.architectures("spacy_causal.MCNN.v1")
def build_mcnn(tok2vec: Model, width: int = 128) -> Head:
    """Three convolutional columns."""
    return _columns("mcnn", tok2vec, width, ConvolutionColumn, ConvolutionColumn)


@registry.architectures("spacy_causal.CNN.v1")
def build_cnn(tok2vec: Model, width: int = 128) -> Head:
    """One convolutional column over both events' texts."""
    return _columns("cnn", tok2vec, width, None, ConvolutionColumn)


@registry.architectures("spacy_causal.SiameseBiLSTM.v1")
def build_siamese_bilstm(tok2vec: Model, width: int = 128) -> Head:
    """One BiLSTM that reads each event on its own."""
    return _columns("siamese_bilstm", tok2vec, width, LstmColumn, None)

"""The `fast` preset's encoders: small, unpadded networks over pretrained word pieces."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy
import torch
from spacy import registry
from spacy.tokens import Doc
from torch import Tensor, nn

from ..adapter import Encoder, shim_of, wrap_encoder
from ..languages import PRETRAINED
from ..layers import Dropout, WindowLayers, drop, in_blocks, neighbours, on_device
from ..tokens import Words
from .pieces import (
    PieceEmbedding,
    Pieces,
    commonest_rows,
    commonest_traits,
    count_words,
    read_pretrained,
)

_ENGLISH = PRETRAINED["en"].fast
_SIDES = numpy.arange(3)


class GatedWindow(nn.Module):
    """Each word's vector, plus a gated convolution over it and its two neighbours.

    It starts as the identity, so that words and concepts begin in the same space.
    """

    learn_rate_scale = 0.7
    decay_scale = 6.0

    def __init__(self, **embedding: Any) -> None:
        super().__init__()
        self.width = width = embedding["table_width"]
        self.embed = PieceEmbedding(**embedding)
        self.dropout = Dropout(1.5)
        self.window = nn.Linear(3 * width, width)
        self.output = nn.Linear(width // 2, width, bias=False)
        nn.init.zeros_(self.output.weight)

    def forward(self, pieces: Pieces) -> Tensor:
        if self.training or pieces.codes is not None:
            table = torch.constant_pad_nd(self.dropout(self.embed(pieces)), (0, 0, 0, 1))
            forms = numpy.arange(len(table))
        else:  # a word that comes again is not multiplied again
            table = self.embed.distinct(pieces)
            forms = numpy.concatenate([pieces.host.forms, [len(table) - 1]])
        # What each form adds as a left neighbour, as itself and as a right one. The last is blank.
        n, window, output = len(table), self.window, self.output.weight.T
        parts = torch.bmm(table.expand(3, n, -1), window.weight.T.view(3, -1, self.width))
        around = forms[neighbours(pieces.host.sentence_of, 1)]
        own, index = on_device(table, forms[:-1]), on_device(table, around + _SIDES * n)
        parts, offsets = parts.view(3 * n, -1), torch.arange(0, 3 * len(own), 3, device=own.device)

        def convolve(rows: slice) -> Tensor:
            some = index[rows]
            mixed = torch.embedding_bag(parts, some.view(-1), offsets[: len(some)])[0]
            gated = nn.functional.glu(mixed.add_(window.bias))
            return table.index_select(0, own[rows]).addmm_(gated, output)

        return in_blocks(convolve, len(own), table.is_cpu)


class PieceCNN(nn.Module):
    """A stack of dilated residual convolutions. `keep_pieces` joins its input to its output."""

    def __init__(
        self,
        *,
        width: int,
        dilations: Sequence[int],
        word_dropout: float,
        keep_pieces: bool,
        **embedding: Any,
    ) -> None:
        super().__init__()
        self.width = width + keep_pieces * embedding["table_width"]
        self.keep_pieces = keep_pieces
        self.word_dropout = word_dropout
        self.embed = PieceEmbedding(**embedding)
        self.embed.learn_rate_scale = 1.6
        self.dropout = Dropout()
        self.input = nn.Linear(embedding["table_width"], width)
        self.layers = WindowLayers(width=width, dilations=dilations)

    def forward(self, pieces: Pieces) -> Tensor:
        words = self.embed(pieces)
        if self.training:
            words = drop(words, self.word_dropout, (len(words), 1))
        states = self.layers(self.input(self.dropout(words)), pieces.host.sentence_of)
        return torch.cat([states, words], 1) if self.keep_pieces else states


def _features(module: Any, words: Words) -> Pieces:
    return module.embed.features(words)


def _init(
    model: Encoder,
    X: list[Doc],
    Y: None = None,
    *,
    pretrained: str,
    width: int,
    traits: bool,
    tune: bool = True,
) -> None:
    tokenizer, table = read_pretrained(str(pretrained), width)
    counts = count_words(Words(X).orths.tolist(), X[0].vocab.strings)
    shapes: dict[str, Any] = {
        "tokenizer": tokenizer,
        "traits": commonest_traits(counts) if traits else [],
        "n_pieces": len(table),
        "table_width": width,
        "lexicon": X[0].lang_ == "zh" and all(len(word) == 1 for word in counts),
    }
    n_tuned = len(commonest_rows(PieceEmbedding(n_tuned=0, **shapes), counts)) if tune else 0
    module = shim_of(model).create(n_tuned=n_tuned, **shapes)
    module.embed.fill(table, counts)
    model.set_dim("nO", module.width, force=True)


def _wrap(name: str, build: Callable[..., nn.Module], rate: float, **settings: Any) -> Encoder:
    init = partial(_init, **settings)
    return wrap_encoder(name, build, features=_features, init=init, learn_rate_scale=rate)


@registry.architectures("spacy_events.GatedWindow.v1")
def build_gated_window(
    pretrained: str = _ENGLISH, width: int = 128, learn_rate_scale: float = 1.0
) -> Encoder:
    """THEED's encoder. `pretrained` is read once, when training starts."""
    return _wrap(
        "gated_window",
        GatedWindow,
        learn_rate_scale,
        pretrained=pretrained,
        width=width,
        traits=True,
    )


@registry.architectures("spacy_events.PieceCNN.v1")
def build_piece_cnn(
    pretrained: str = _ENGLISH,
    width: int = 96,
    dilations: Sequence[int] = (1, 2, 1),
    table_width: int = 128,
    word_dropout: float = 0.1,
    keep_pieces: bool = False,
    tune_pieces: bool = True,
) -> Encoder:
    """The encoder of `event_finder` and `causal`. `pretrained` is read when training starts."""
    build = partial(
        PieceCNN,
        width=width,
        dilations=dilations,
        word_dropout=word_dropout,
        keep_pieces=keep_pieces,
    )
    settings = {"pretrained": pretrained, "width": table_width, "tune": tune_pieces}
    return _wrap("piece_cnn", build, 1.0, traits=False, **settings)

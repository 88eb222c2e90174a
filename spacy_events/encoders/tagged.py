"""The papers' input layer: word, entity and part-of-speech embeddings, joined."""

from functools import partial
from typing import Any, NamedTuple

import numpy
import torch
from spacy import registry
from spacy.attrs import ENT_TYPE, LOWER, TAG
from spacy.tokens import Doc
from thinc.api import to_numpy
from torch import Tensor, nn

from ..adapter import Encoder, shim_of, wrap_encoder
from ..tokens import Words

_TAG_ROWS = 1009
_WIDTH_WITHOUT_VECTORS = 200


class TaggedWords(NamedTuple):
    vectors: Any
    """[words, width] from the vocabulary, or None if it has none."""
    rows: Any
    """[words, 3]: hashes of the word, its entity type and its tag."""


class TaggedEmbedding(nn.Module):
    """THEED's Eq. 1. [words] → [words, word_width + entity_width + pos_width].

    The pretrained vectors stay frozen. What training would change in them goes to a small hashed
    table that is added to them.
    """

    def __init__(
        self,
        *,
        word_width: int,
        vector_scale: float,
        word_rows: int,
        entity_width: int,
        pos_width: int,
    ) -> None:
        super().__init__()
        self.vector_scale = vector_scale
        self.words = nn.Embedding(word_rows, word_width)
        self.entities = nn.Embedding(_TAG_ROWS, entity_width)
        self.tags = nn.Embedding(_TAG_ROWS, pos_width)
        nn.init.normal_(self.words.weight, std=0.0 if vector_scale else 0.4)
        nn.init.normal_(self.entities.weight, std=0.2)
        nn.init.normal_(self.tags.weight, std=0.2)

    def forward(self, inputs: TaggedWords) -> Tensor:
        words = self.words(inputs.rows[:, 0])
        if self.vector_scale:
            words = words + self.vector_scale * inputs.vectors
        return torch.cat([words, self.entities(inputs.rows[:, 1]), self.tags(inputs.rows[:, 2])], 1)


def _features(module: TaggedEmbedding, words: Words) -> TaggedWords:
    hashes = numpy.concatenate([doc.to_array([LOWER, ENT_TYPE, TAG]) for doc in words.docs])
    sizes = numpy.array([module.words.num_embeddings, _TAG_ROWS, _TAG_ROWS], dtype="uint64")
    rows = (hashes[words.rows] % sizes).astype("int64")
    return TaggedWords(_vectors(words) if module.vector_scale else None, rows)


def _vectors(words: Words) -> Any:
    table = words.docs[0].vocab.vectors
    if not table.shape[0]:
        raise ValueError(
            "This component was trained with word vectors, and the pipeline has none. Source it "
            "into a pipeline with the same vectors."
        )
    if table.mode == "floret":
        return to_numpy(table.get_batch(words.orths.tolist()))
    rows = to_numpy(table.find(keys=words.orths.tolist()))
    return to_numpy(table.data[rows]) * (rows >= 0)[:, None]


def _init(model: Encoder, X: list[Doc], Y: None = None) -> None:
    word_width, scale = _WIDTH_WITHOUT_VECTORS, 0.0
    if X[0].vocab.vectors.shape[0]:
        sample = _vectors(Words(X[:1000]))
        word_width, scale = sample.shape[1], 0.4 / (float(sample.std()) or 1.0)
    module = shim_of(model).create(word_width=word_width, vector_scale=scale)
    width = word_width + module.entities.embedding_dim + module.tags.embedding_dim
    model.set_dim("nO", width, force=True)


@registry.architectures("spacy_events.TaggedEmbed.v1")
def build_tagged_embed(
    entity_width: int = 50, pos_width: int = 50, word_rows: int = 10007
) -> Encoder:
    """Word vectors from `[initialize] vectors`, with the tags and entities that the Doc has."""
    build = partial(
        TaggedEmbedding, word_rows=word_rows, entity_width=entity_width, pos_width=pos_width
    )
    return wrap_encoder("tagged_embed", build, features=_features, init=_init)

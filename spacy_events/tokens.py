"""A Doc's tokens and sentences as arrays, so that nothing walks them one by one."""

from collections.abc import Iterable, Sequence

import numpy
from numpy.typing import NDArray
from spacy.attrs import IDX, IS_SPACE, LENGTH, SENT_START
from spacy.tokens import Doc

from .errors import InputError

Ints = NDArray[numpy.int64]


def set_sentence_starts(doc: Doc, starts: Iterable[int]) -> None:
    if len(doc):
        column = numpy.full(len(doc), -1, dtype="int64")
        column[[0, *starts]] = 1
        doc.from_array([SENT_START], column.view("uint64"))


def sentence_bounds(doc: Doc) -> Ints:
    """[sentences, 2]: the first token and the end of each sentence."""
    return Tokens([doc]).sentences


class Tokens:
    """The tokens of several Docs, numbered straight through.

    Attributes:
        offsets: [docs + 1], the number of each Doc's first token.
        starts, ends: [tokens], characters within the token's own Doc.
        is_space: [tokens].
    """

    def __init__(self, docs: Sequence[Doc]) -> None:
        self.docs = docs
        columns = [IDX, LENGTH, IS_SPACE, SENT_START]
        table = numpy.concatenate([doc.to_array(columns) for doc in docs]).view("int64")
        self.offsets: Ints = numpy.array([0, *map(len, docs)]).cumsum()
        self.starts: Ints = table[:, 0]
        self.ends: Ints = table[:, 0] + table[:, 1]
        self.is_space = table[:, 2] > 0
        self._sentence_marks = table[:, 3]

    def __len__(self) -> int:
        return len(self.starts)

    def require_sentences(self, component: str) -> None:
        if self._sentence_marks.all():
            return
        if any(len(doc) > 1 and not doc.has_annotation("SENT_START") for doc in self.docs):
            raise InputError(
                f"'{component}' needs sentence boundaries, and this Doc has none. Add them with "
                f"nlp.add_pipe('sentence_splitter', before='{component}'); for training, list "
                "the splitter in [training] annotating_components too."
            )

    @property
    def sentences(self) -> Ints:
        """[sentences, 2]: the first token and the end of each sentence."""
        edges = numpy.append(self._sentence_marks == 1, True)
        edges[self.offsets] = True
        at = edges.nonzero()[0]
        return numpy.array([at[:-1], at[1:]]).T

    def doc_of(self, tokens: Ints) -> Ints:
        return self.offsets.searchsorted(tokens, side="right") - 1

    def align(self, doc: int, characters: Sequence[Sequence[int]]) -> Ints:
        """[spans, 2]: the tokens of one Doc that each range of characters touches, at least one."""
        first, last = self.offsets[doc : doc + 2]
        ranges = numpy.array(characters, dtype="int64").reshape(-1, 2)
        starts = self.ends[first:last].searchsorted(ranges[:, 0], side="right")
        starts = numpy.minimum(starts, last - first - 1)
        ends = numpy.maximum(self.starts[first:last].searchsorted(ranges[:, 1]), starts + 1)
        return numpy.stack([starts, ends], axis=1) + first


def expand_ranges(starts: Ints, lengths: Ints) -> tuple[Ints, Ints]:
    """Every member of some ranges, in order: (the range it is in, its value)."""
    owner = numpy.repeat(numpy.arange(len(starts)), lengths)
    return owner, numpy.arange(len(owner)) + (starts - lengths.cumsum() + lengths)[owner]

"""The words and sentences of a batch of Docs as arrays, so that nothing walks them one by one."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import accumulate
from typing import Any

import numpy
from numpy.typing import NDArray
from spacy.attrs import IDX, IS_PUNCT, IS_SPACE, LENGTH, LOWER, ORTH, SENT_START
from spacy.pipeline import Sentencizer
from spacy.tokens import Doc

from .annotations import Place
from .errors import InputError

Ints = NDArray[numpy.int64]
Floats = NDArray[numpy.float32]

_COLUMNS = [ORTH, IDX, LENGTH, IS_SPACE, SENT_START]
_SENTENCIZER = Sentencizer(overwrite=True)


class Words:
    """The tokens of several Docs, less those that are white space, numbered straight through.

    Networks see only these, so that line breaks and double spaces change nothing.

    Attributes:
        rows: [words], each word's place among all the batch's tokens.
        offsets: [docs + 1], the number of each Doc's first word.
        orths, lowers, is_punct: [words].
        starts, ends: [words], characters within the word's own Doc.
        opens_sentence: [words], true for the first word of a sentence.
    """

    def __init__(self, docs: Sequence[Doc]) -> None:
        self.docs = docs
        table = self._table(_COLUMNS)
        self.token_offsets: Ints = numpy.array([0, *accumulate(map(len, docs))])
        self.rows: Ints = (table[:, 3] == 0).nonzero()[0]
        self.has_spaces = len(self.rows) < len(table)
        self._unmarked = numpy.count_nonzero(table[:, 4]) < len(table)
        opens = table[:, 4] == 1
        self.offsets = self.token_offsets
        if self.has_spaces:
            opens = numpy.diff(opens.cumsum()[self.rows], prepend=-1) > 0
            table = table[self.rows]
            self.offsets = self.rows.searchsorted(self.token_offsets)
        opens[self.offsets[self.offsets < len(opens)]] = True
        self.opens_sentence = opens
        self.orths = table[:, 0].view("uint64")
        self.starts: Ints = table[:, 1]
        self.ends: Ints = table[:, 1] + table[:, 2]

    def _table(self, columns: list[Any]) -> Ints:
        tables = [doc.to_array(columns) for doc in self.docs]
        return (tables[0] if len(tables) == 1 else numpy.concatenate(tables)).view("int64")

    @cached_property
    def _spelling(self) -> Ints:
        return self._table([LOWER, IS_PUNCT])[self.rows]

    @property
    def lowers(self) -> Ints:
        return self._spelling[:, 0]

    @property
    def is_punct(self) -> Ints:
        return self._spelling[:, 1]

    def __len__(self) -> int:
        return len(self.rows)

    def require_sentences(self, component: str, only: Sequence[int] | None = None) -> None:
        docs = self.docs if only is None else [self.docs[i] for i in only]
        if self._unmarked and any(
            len(doc) > 1 and not doc.has_annotation("SENT_START") for doc in docs
        ):
            raise InputError(
                f"'{component}' needs sentence boundaries, and this Doc has none. Add them with "
                f"nlp.add_pipe('sentence_splitter', before='{component}'); for training, list "
                "the splitter in [training] annotating_components too."
            )

    @cached_property
    def sentence_of(self) -> Ints:
        """[words]: the number of each word's sentence."""
        return self.opens_sentence.cumsum() - 1

    @property
    def sentence_edges(self) -> Ints:
        """[sentences + 1]: each sentence's first word, then the end of the last."""
        return numpy.concatenate([self.opens_sentence.nonzero()[0], self.offsets[-1:]])

    def doc_of(self, words: Ints) -> Ints:
        return self.offsets.searchsorted(words, side="right") - 1

    def has_words(self, doc: int) -> bool:
        return bool(self.offsets[doc] < self.offsets[doc + 1])

    @cached_property
    def _doc_keys(self) -> Ints:
        """[words]: what to add to characters so that they rise through the whole batch."""
        return numpy.repeat(numpy.arange(len(self.docs)) << 32, numpy.diff(self.offsets))

    @cached_property
    def _character_keys(self) -> tuple[Ints, Ints]:
        return self._doc_keys + self.starts, self._doc_keys + self.ends

    def align(self, docs: Any, characters: Sequence[Sequence[int]]) -> Ints:
        """[spans, 2]: the words that each range of characters touches, and at least one.

        `docs` is the number of each range's Doc, or one number for all. They must have words.
        """
        docs = numpy.asarray(docs, dtype="int64")
        ranges = numpy.array(characters, dtype="int64").reshape(-1, 2) + (docs << 32)[..., None]
        starts, ends = self._character_keys
        first = ends.searchsorted(ranges[:, 0], side="right")
        ranges[:, 0] = numpy.minimum(first, self.offsets[docs + 1] - 1)
        ranges[:, 1] = numpy.maximum(starts.searchsorted(ranges[:, 1]), ranges[:, 0] + 1)
        return ranges

    def tokens(self, starts: Ints, ends: Ints) -> Iterable[tuple[int, int, int]]:
        """Ranges of words as (Doc's number, first token, end token)."""
        docs = self.doc_of(starts)
        first = self.token_offsets[docs]
        columns = docs, self.rows[starts] - first, self.rows[ends - 1] + 1 - first
        return zip(*(column.tolist() for column in columns), strict=True)

    def places(self, starts: Ints, ends: Ints) -> list[Place]:
        """Ranges of words as characters and text."""
        strings = self.docs[0].vocab.strings
        texts = [strings[orth] for orth in self.orths[starts].tolist()]
        longer = (ends - starts > 1).nonzero()[0]
        if len(longer):
            spans = self.tokens(starts[longer], ends[longer])
            for i, (doc, start, end) in zip(longer.tolist(), spans, strict=True):
                texts[i] = self.docs[doc][start:end].text
        first, last = self.starts[starts].tolist(), self.ends[ends - 1].tolist()
        return list(zip(first, last, texts, strict=True))


def set_sentence_starts(doc: Doc, starts: Iterable[int]) -> None:
    opens = [False] * len(doc)
    for start in (0, *starts) if opens else ():
        opens[start] = True
    _SENTENCIZER.set_annotations([doc], [opens])  # several times quicker than `from_array`


def expand_ranges(starts: Ints, lengths: Ints) -> tuple[Ints, Ints]:
    """Every member of some ranges, in order: (the range it is in, its value)."""
    owner = numpy.arange(len(starts)).repeat(lengths)
    return owner, numpy.arange(len(owner)) + (starts - lengths.cumsum() + lengths)[owner]

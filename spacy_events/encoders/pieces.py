"""A word's vector from the pretrained embeddings of its word pieces."""

import struct
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import accumulate, filterfalse, starmap
from typing import Any, NamedTuple

import numpy
import torch
from spacy.strings import StringStore
from tokenizers import Tokenizer
from torch import Tensor, nn

from ..errors import InputError
from ..tokens import Words
from .lexicon import N_CODES, lexicon_codes

_STEP = 1 / 20
"""The table holds whole numbers up to 127 of these, so that it is saved in a byte a value."""
_MOST_PIECES = 6
_LONGEST_WORD = 60
_STEM_LENGTH = 5
_MOST_CACHED = 200_000
_MOST_TUNED = 30_000
_PLAIN_QUOTES = str.maketrans("‘’`“”", "'''\"\"")
_ENTRY = numpy.dtype([("row", "<i4"), ("weight", "<f4")])
_pack = struct.Struct("<if").pack


class Pieces(NamedTuple):
    rows: Any
    """[pieces]"""
    weights: Any
    """[pieces]"""
    offsets: Any
    """[forms + 1]: the first piece of each distinct word, then the end of the last."""
    forms: Any
    """[words]: which of those each word is."""
    sentence_of: Any
    """[words]"""
    codes: Any
    """[words] from the Chinese lexicon, or None."""
    host: Any = None


@lru_cache(maxsize=2)
def read_pretrained(name: str, width: int) -> tuple[str, Tensor]:
    """A hub model's or folder's tokenizer, and its embeddings cut to `width` by PCA."""
    from transformers import AutoModel, AutoTokenizer  # slow to import, and only training needs it

    try:
        tokenizer = AutoTokenizer.from_pretrained(name).backend_tokenizer
        table = AutoModel.from_pretrained(name).get_input_embeddings().weight.detach().float()
    except (OSError, ValueError) as error:
        raise InputError(
            f"Can't read the pretrained model {name!r}: {error}\nGive the name of a model on the "
            "Hugging Face hub, or a folder that holds one, with --pretrained or paths.pretrained."
        ) from error
    tokenizer.no_padding()
    tokenizer.no_truncation()
    table = nn.functional.normalize(table - table.mean(0), dim=1)
    axes = torch.linalg.eigh(table.T @ table).eigenvectors.flip(1)[:, :width]
    table = table @ axes
    table = (table / table.std() / _STEP).round().clamp(-127, 127)
    return tokenizer.to_str(), nn.functional.pad(table, (0, width - table.shape[1]))


def _plain(word: str) -> str:
    return word[:_LONGEST_WORD].translate(_PLAIN_QUOTES).replace("''", '"')


def _traits(word: str) -> tuple[str, ...]:
    """What has a learned row beside a word's pieces: its stem, and its capital letter."""
    stem = word[:_STEM_LENGTH].lower()
    return (stem, " capital") if word[:1].isupper() else (stem,)


class PieceEmbedding(nn.Module):
    """The mean of a word's pieces, plus a row for each of its traits: [words] → [words, width].

    The pretrained table is frozen. Training learns a shift for the rows that the corpus uses, which
    keeps the optimizer's work small.
    """

    table: Tensor
    slots: Tensor
    learn_rate_scale = 1.0

    def __init__(
        self,
        *,
        tokenizer: str,
        traits: Sequence[str],
        n_pieces: int,
        n_tuned: int,
        table_width: int,
        lexicon: bool = False,
    ) -> None:
        super().__init__()
        self.tokenizer = Tokenizer.from_str(tokenizer)
        self.traits = {trait: n_pieces + i for i, trait in enumerate(traits)}
        n_rows = n_pieces + len(traits)
        self.register_buffer("table", torch.zeros(n_rows, table_width))
        self.register_buffer("slots", torch.zeros(n_rows, dtype=torch.int32))
        self.shifts = nn.Parameter(torch.zeros(n_tuned + 1, table_width)) if n_tuned else None
        self.codes = nn.Parameter(torch.randn(N_CODES, table_width) * 0.3) if lexicon else None
        self._entries: dict[int, bytes] = {}

    def entries(self, words: Sequence[str]) -> list[list[tuple[int, float]]]:
        """For each word, the rows that make it, and their weights times the table's step."""
        words = [word[:_LONGEST_WORD] if word.isalnum() else _plain(word) for word in words]
        spaced = [f" {word}" for word in words]
        encoded = self.tokenizer.encode(spaced, is_pretokenized=True, add_special_tokens=False)
        ids, traits = encoded.ids, self.traits
        owners: Any = encoded.word_ids
        found, start = [], 0
        for i, word in enumerate(words):
            end = bisect_right(owners, i, start)
            rows = ids[start : min(end, start + _MOST_PIECES)]
            entries = [(row, _STEP / len(rows)) for row in rows]
            for trait in _traits(word) if traits else ():
                if trait in traits:
                    entries.append((traits[trait], _STEP))
            found.append(entries)
            start = end
        return found

    def features(self, words: Words) -> Pieces:
        if len(self._entries) > _MOST_CACHED:
            self._entries = {}
        cache, orths = self._entries, words.orths.tolist()
        distinct: dict[int, int] = {}
        forms = [distinct.setdefault(orth, len(distinct)) for orth in orths]
        if new := list(filterfalse(cache.__contains__, distinct)):
            strings = words.docs[0].vocab.strings
            for orth, entries in zip(new, self.entries([strings[o] for o in new]), strict=True):
                cache[orth] = b"".join(starmap(_pack, entries))
        packed = list(map(cache.__getitem__, distinct))
        offsets = numpy.array([0, *accumulate(map(len, packed))], "int32") // _ENTRY.itemsize
        table = numpy.frombuffer(b"".join(packed), _ENTRY)
        return Pieces(
            table["row"].copy(),
            table["weight"].copy(),
            offsets,
            numpy.array(forms, "int64"),
            words.sentence_of,
            None if self.codes is None else lexicon_codes(words),
        )

    def distinct(self, pieces: Pieces) -> Tensor:
        """[forms + 1, width]: each distinct word's vector, before any lexicon; then zeros."""
        rows, weights, offsets = pieces[:3]
        vectors = torch.embedding_bag(self.table, rows, offsets, per_sample_weights=weights)[0]
        if self.shifts is None:
            return vectors
        slots = self.slots[rows]
        weights = weights * (slots > 0) / _STEP
        shifts = torch.embedding_bag(self.shifts, slots, offsets, per_sample_weights=weights)[0]
        return vectors + shifts

    def forward(self, pieces: Pieces) -> Tensor:
        vectors = self.distinct(pieces).index_select(0, pieces.forms)
        return vectors if self.codes is None else vectors + self.codes.index_select(0, pieces.codes)

    def fill(self, table: Tensor, counts: Counter[str]) -> None:
        """Take the pretrained table, and give a shift to the rows that the corpus uses most."""
        self.table[: len(table)] = table
        if self.shifts is not None:
            rows = commonest_rows(self, counts)[: len(self.shifts) - 1]
            self.slots[rows] = torch.arange(1, len(rows) + 1).to(self.slots)

    def folded(self) -> Tensor:
        """The table with the learned shifts in it, rounded as it is saved."""
        if self.shifts is None:
            return self.table
        return (self.table + self.shifts.detach()[self.slots] / _STEP).round().clamp(-127, 127)


def count_words(orths: Iterable[int], strings: StringStore) -> Counter[str]:
    return Counter({strings[orth]: n for orth, n in Counter(orths).items()})


def commonest_traits(counts: Counter[str]) -> list[str]:
    """The traits that several of a corpus's words share, or that it uses more than once."""
    traits: Counter[str] = Counter()
    for word, n in counts.items():
        for trait in _traits(word):
            traits[trait] += n
    return [trait for trait, n in traits.most_common(_MOST_TUNED // 2) if n > 1]


def commonest_rows(embedding: PieceEmbedding, counts: Counter[str]) -> list[int]:
    rows: Counter[int] = Counter()
    for entries, n in zip(embedding.entries(list(counts)), counts.values(), strict=True):
        for row, _ in entries:
            rows[row] += n
    return [row for row, _ in rows.most_common(_MOST_TUNED)]

"""Windows for spacy-transformers that fit the model, whatever the words are like."""

from collections.abc import Callable, Iterable
from functools import partial

import numpy
from spacy import registry
from spacy.tokens import Doc, Span

from ..tokens import Words


def _cost(word: str) -> int:
    """No fewer than the word pieces that a word takes in practice."""
    return len(word) // 3 + 1 if word.isascii() and word.isalpha() else len(word.encode())


def _fitting_spans(docs: Iterable[Doc], *, size: int) -> list[list[Span]]:
    nested = []
    for doc in docs:
        words = Words([doc])
        costs = [_cost(doc.vocab.strings[orth]) for orth in words.orths.tolist()]
        used = numpy.cumsum([0, *costs])
        edges = words.sentence_edges
        spans, start = [], 0
        while start < len(words):
            end = max(int(used.searchsorted(used[start] + size, side="right")) - 1, start + 1)
            whole = int(edges[edges.searchsorted(end, side="right") - 1])
            end = whole if whole > start else end
            spans.append(doc[words.rows[start] : words.rows[end - 1] + 1])
            start = end
        nested.append(spans or ([doc[:]] if len(doc) else []))
    return nested


@registry.misc("spacy_events.fitting_spans.v1")
def fitting_spans(size: int = 400) -> Callable[[Iterable[Doc]], list[list[Span]]]:
    """Runs of whole sentences of at most about `size` word pieces; a longer sentence is cut.

    spacy-transformers' own windows count tokens, so that the end of a window full of long words or
    rare characters gets no word pieces at all.
    """
    return partial(_fitting_spans, size=size)

"""The events of a batch, and the pairs of them that `causal` judges."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy
from spacy import registry

from spacy_events.tokens import Ints, Words, expand_ranges

Mention = tuple[int, int, str]
"""A trigger's characters and its label."""


class Events(NamedTuple):
    """Distinct triggers in text order. Each array is [events]."""

    words: Words
    starts: Ints
    ends: Ints
    docs: Ints
    sentences: Ints
    mentions: list[Mention]


Candidates = Callable[[Events], Ints]
"""Gives [pairs, 2]: the numbers of two events of one Doc."""


def collect_events(words: Words, mentions: Sequence[Sequence[Mention]]) -> Events:
    """Each Doc's mentions on the batch's words. Of two on one trigger, the first is kept."""
    flat = [
        (i, m) for i, found in enumerate(mentions) if found and words.has_words(i) for m in found
    ]
    ranges = words.align([i for i, _ in flat], [mention[:2] for _, mention in flat])
    kept = numpy.unique(range_keys(ranges), return_index=True)[1]
    starts, ends = ranges[kept, 0], ranges[kept, 1]
    kept_mentions = [flat[i][1] for i in kept.tolist()]
    return Events(
        words, starts, ends, words.doc_of(starts), words.sentence_of[starts], kept_mentions
    )


def range_keys(ranges: Ints) -> Ints:
    """One sortable number for each row of [n, 2]."""
    return (ranges[:, 0] << 32) + ranges[:, 1]


def choose_pairs(candidates: Candidates, events: Events) -> Ints:
    """A candidate function's pairs in order, each once, with the earlier event first."""
    pairs = numpy.asarray(candidates(events), dtype="int64").reshape(-1, 2)
    first, second = numpy.minimum(*pairs.T), numpy.maximum(*pairs.T)
    keys = ((first << 32) + second)[(first < second) & (events.docs[first] == events.docs[second])]
    if (keys[1:] <= keys[:-1]).any():
        keys = numpy.unique(keys)
    return numpy.stack([keys >> 32, keys & 0xFFFFFFFF], axis=1)


def _window_pairs(events: Events, *, max_sentences: int, max_events: int) -> Ints:
    numbers = numpy.arange(len(events.starts))
    last = numpy.minimum.reduce(
        [
            events.docs.searchsorted(events.docs, side="right"),
            events.sentences.searchsorted(events.sentences + max_sentences, side="right"),
            numbers + max_events + 1,
        ]
    )
    return numpy.stack(expand_ranges(numbers + 1, last - numbers - 1), axis=1)


@registry.misc("spacy_causal.window_pairs.v1")
def window_pairs(max_sentences: int = 12, max_events: int = 32) -> Candidates:
    """Pairs at most so many sentences and events apart, so that cost is linear in the text."""
    if max_sentences < 0 or max_events < 1:
        raise ValueError("`max_sentences` must be at least 0, and `max_events` at least 1.")
    return partial(_window_pairs, max_sentences=max_sentences, max_events=max_events)

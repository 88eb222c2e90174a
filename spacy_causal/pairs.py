"""A batch of event pairs as a network's input."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy

from spacy_events.annotations import argument_offsets
from spacy_events.tokens import Ints

from .candidates import Events
from .positions import Mentions, event_positions, pair_positions, stretches

NO_LINK, FORWARD, BACKWARD = range(3)
"""The classes of a pair: not causal, the first causes the second, the second causes the first."""

_ROLES = ("subject", "object")
_LONGEST_TEXT = 32


class Phrases(NamedTuple):
    """[events, 2] ranges of words. A missing subject or object is an empty range."""

    texts: Ints
    subjects: Ints
    objects: Ints


class PairBatch(NamedTuple):
    sentence_of: Any
    """[words]"""
    gap_of: Any
    """[words]: how many events start at or before the word."""
    stretch_of: Any
    """[words]: see `stretches`, which also gives `sides`."""
    n_stretches: int
    sides: Any
    starts: Any
    """[events]"""
    ends: Any
    event_positions: Any
    doc_edges: Any
    """The first event of each Doc that has any, then the number of events."""
    first: Any
    """[pairs]"""
    second: Any
    pair_positions: Any
    texts: Any = None
    """[events, 2], like the next two: see `Phrases`."""
    subjects: Any = None
    objects: Any = None
    host: Any = None


class PairLogits(NamedTuple):
    passes: list[Any]
    """Each [pairs, 3]. All are trained, and the last is used."""
    types: Any = None
    """[events, types]: a side task, which only shapes the events' vectors."""
    twins: Any = None
    """[pairs]: that the two events have the same links; see `twin_targets`."""


def pair_chunks(batch: PairBatch, size: int) -> list[slice]:
    """Slices of the pairs that keep to a processor's cache. A GPU takes many times as many."""
    size *= 1 if batch.first.is_cpu else 32
    return [slice(start, start + size) for start in range(0, len(batch.first), size)]


def make_batch(events: Events, pairs: Ints, phrases: Phrases | None) -> PairBatch:
    words, starts, ends = events[:3]
    first, second = pairs.T.copy()
    mentions = Mentions(events)
    stretch_of, sides = stretches(events)
    return PairBatch(
        words.sentence_of,
        numpy.bincount(starts, minlength=len(words)).cumsum(),
        stretch_of,
        int(stretch_of[-1]) + 2,
        sides,
        starts,
        ends,
        event_positions(events, mentions),
        numpy.diff(events.docs, prepend=-1, append=-1).nonzero()[0],
        first,
        second,
        pair_positions(events, mentions, first, second),
        *(phrases or ()),
    )


def find_phrases(events: Events, sources: Sequence[Any]) -> Phrases:
    """An event's text is its extent, or else its trigger and arguments with the words between.

    `sources` has, for each Doc of the batch, the Doc that holds its events' arguments.
    """
    triggers = numpy.stack([events.starts, events.ends], axis=1)
    texts = triggers.copy()
    roles = {role: triggers[:, [0, 0]] for role in _ROLES}
    for i, (doc, mention) in enumerate(zip(events.docs.tolist(), events.mentions, strict=True)):
        rows = argument_offsets(sources[doc], *mention[:2])
        if not rows:
            continue
        ranges = events.words.align(doc, [row[1:] for row in rows])
        for (role, _, _), found in reversed(list(zip(rows, ranges, strict=True))):
            if role.lower() in roles:
                roles[role.lower()][i] = found
        ranges = ranges[-1:] if rows[-1][0] == "" else ranges
        texts[i] = min(texts[i, 0], ranges.min()), max(texts[i, 1], ranges.max())
    # A long text is cut down to the words around its trigger.
    earliest = numpy.minimum(events.starts - _LONGEST_TEXT // 2, texts[:, 1] - _LONGEST_TEXT)
    texts[:, 0] = numpy.maximum(texts[:, 0], earliest)
    texts[:, 1] = numpy.minimum(texts[:, 1], texts[:, 0] + _LONGEST_TEXT)
    return Phrases(texts, *roles.values())

"""What `event_finder` is to learn from a batch."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy

from spacy_events.corpus.records import Record
from spacy_events.layers import UNKNOWN
from spacy_events.tokens import Ints, Words

from .finder_network import Triggers
from .spans import describe_triggers


class FinderTargets(NamedTuple):
    spans: Any
    """[words, longest], 1 for a trigger."""
    known: Any
    """[words], whether every trigger that starts here is marked."""
    types: Any
    """[events]"""
    tags: Any
    """[candidates]"""


def gold_events(words: Words, records: Sequence[Record]) -> tuple[list[Record], Ints]:
    """The batch's events, and their words as [events, 2]."""
    found = [
        (i, event)
        for i, record in enumerate(records)
        if words.has_words(i)
        for event in record.get("events") or ()
    ]
    ranges = words.align([i for i, _ in found], [(e["start"], e["end"]) for _, e in found])
    return [event for _, event in found], ranges


def make_targets(
    words: Words, records: Sequence[Record], *, longest: int, types: list[str], roles: list[str]
) -> tuple[Triggers, FinderTargets]:
    known = numpy.zeros(len(words), dtype=bool)
    for i, record in enumerate(records):
        if record.get("events") is not None and words.has_words(i):
            cover = record.get("events_cover")
            for start, end in words.align(
                i, [(0, len(record["text"]))] if cover is None else cover
            ):
                known[start:end] = True
    events, ranges = gold_events(words, records)
    starts, ends = ranges[:, 0].copy(), ranges[:, 1].copy()
    spans = numpy.zeros((len(words), longest), dtype="float32")
    fits = (ends - starts <= longest) & (words.sentence_of[starts] == words.sentence_of[ends - 1])
    spans[starts[fits], (ends - starts - 1)[fits]] = 1
    column = {label: i for i, label in enumerate(types)}
    labels = numpy.array([column.get(e.get("label", ""), UNKNOWN) for e in events], dtype="int64")
    triggers = describe_triggers(words, starts, ends, bool(roles))
    tags = _tags(words, events, triggers, roles) if roles else None
    return triggers, FinderTargets(spans, known, labels, tags)


def _tags(words: Words, events: list[Record], triggers: Triggers, roles: list[str]) -> Ints:
    annotated = numpy.array([event.get("arguments") is not None for event in events], dtype=bool)
    tags = numpy.where(annotated[triggers.owners], 0, UNKNOWN)
    arguments = [
        (i, argument)
        for i, event in enumerate(events)
        for argument in event.get("arguments") or ()
        if argument["role"] in roles
    ]
    owners = numpy.array([i for i, _ in arguments], dtype="int64")
    docs = words.doc_of(triggers.starts[owners])
    ranges = words.align(docs, [(a["start"], a["end"]) for _, a in arguments])
    keys = (triggers.owners << 32) + triggers.words
    rows = keys.searchsorted((owners[:, None] << 32) + ranges).tolist()
    # Of two arguments that overlap, the longer is written last and stays.
    for i in numpy.argsort(ranges[:, 1] - ranges[:, 0], kind="stable").tolist():
        first, last = rows[i]
        if first < last:
            tags[first:last] = 2 + 2 * roles.index(arguments[i][1]["role"])
            tags[first] -= 1
    return tags

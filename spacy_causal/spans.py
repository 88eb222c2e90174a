"""Between the finder's scores and spans of words: choosing triggers, and tagging arguments."""

from typing import NamedTuple

import numpy

from spacy_events.tokens import Floats, Ints, Words, expand_ranges

from .finder_network import ARGUMENT_REACH, Triggers


class Spans(NamedTuple):
    """Ranges of words in text order, each with a number: its logit, or its role."""

    starts: Ints
    ends: Ints
    values: Floats | Ints


def choose_triggers(logits: Floats, least: float, most_overlap: float) -> Spans:
    """The spans that reach a logit, less those that share too much of a better span's words."""
    starts, lengths = (logits >= least).nonzero()
    ends, values = starts + lengths + 1, logits[starts, lengths]
    clash = starts[1:] < numpy.maximum.accumulate(ends)[:-1]
    if not clash.any():
        return Spans(starts, ends, values)
    contested = (numpy.append(clash, False) | numpy.append(False, clash)).nonzero()[0]
    kept = numpy.ones(len(starts), dtype=bool)
    holders: dict[int, list[tuple[int, int]]] = {}
    for i in contested[numpy.argsort(-values[contested], kind="stable")].tolist():
        start, end = int(starts[i]), int(ends[i])
        kept[i] = not any(
            min(end, e) - max(start, s) > most_overlap * (max(end, e) - min(start, s))
            for word in range(start, end)
            for s, e in holders.get(word, ())
        )
        for word in range(start, end) if kept[i] else ():
            holders.setdefault(word, []).append((start, end))
    return Spans(starts[kept], ends[kept], values[kept])


def describe_triggers(words: Words, starts: Ints, ends: Ints, with_arguments: bool) -> Triggers:
    """Triggers with the words of their sentences that lie within reach."""
    if not with_arguments:
        return Triggers(starts, ends, None, None, None)
    edges, sentences = words.sentence_edges, words.sentence_of[starts]
    first = numpy.maximum(edges[sentences], starts - ARGUMENT_REACH)
    owners, near = expand_ranges(
        first, numpy.minimum(edges[sentences + 1], ends + ARGUMENT_REACH) - first
    )
    nearest = near.clip(starts[owners], ends[owners] - 1)
    counts = [
        numpy.arange(len(words)),
        numpy.bincount(starts, minlength=len(words)).cumsum(),
        words.is_punct.cumsum(),
    ]
    positions = [
        (count[near] - count[nearest]).clip(-ARGUMENT_REACH, ARGUMENT_REACH)
        + (2 * i + 1) * ARGUMENT_REACH
        + i
        for i, count in enumerate(counts)
    ]
    return Triggers(starts, ends, owners, near, numpy.stack(positions, axis=1))


def read_arguments(tags: Ints, triggers: Triggers) -> tuple[Ints, Spans]:
    """The runs of words in one role: each one's event, and its span."""
    roles = (tags + 1) // 2
    opens = tags % 2 == 1
    opens[1:] |= (roles[1:] != roles[:-1]) | (triggers.owners[1:] != triggers.owners[:-1])
    opens[0] = True
    first = opens.nonzero()[0]
    last = numpy.append(first[1:], len(tags)) - 1
    first, last = first[roles[first] > 0], last[roles[first] > 0]
    spans = Spans(triggers.words[first], triggers.words[last] + 1, roles[first] - 1)
    return triggers.owners[first], spans

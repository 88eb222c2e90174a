"""Where events stand, alone and in pairs, as rows of an embedding table. No language is assumed."""

import numpy

from spacy_events.tokens import Ints

from .candidates import Events

_BUCKETS = numpy.array([0, 1, 2, 3, 4, 5, 7, 10, 14, 20, 28, 40, 60, 100, 200])
_BUCKET_OF = _BUCKETS.searchsorted(numpy.arange(_BUCKETS[-1] + 2))
_SIZE = len(_BUCKETS) + 1

EVENT_ROWS = 6 * _SIZE
PAIR_ROWS = 5 * 2 * _SIZE


def _bucket(columns: list[Ints]) -> Ints:
    return _BUCKET_OF.take(numpy.array(columns).T, mode="clip")


class Mentions:
    """Events of one Doc whose triggers are the same words. Each array is [events]."""

    def __init__(self, events: Events) -> None:
        hashes = numpy.append(0, events.words.lowers).cumsum()
        self.form = hashes[events.ends] - hashes[events.starts] + events.docs
        order = self.form.argsort(kind="stable")
        ordered = self.form[order]
        self.before, self.total, self.next, self.previous = numpy.empty((4, len(order)), "int64")
        first = ordered.searchsorted(ordered)
        self.before[order] = numpy.arange(len(order)) - first
        self.total[order] = ordered.searchsorted(ordered, side="right") - first
        self.next[order] = numpy.append(order[1:], 0)
        self.previous[order] = numpy.append(0, order[:-1])
        self.next[self.before == self.total - 1] = len(order)
        self.previous[self.before == 0] = -1


def event_positions(events: Events, mentions: Mentions) -> Ints:
    """[events, 6]: an event's place in its Doc and its sentence, and among its like."""
    words, sentences = events.words, events.sentences
    numbers = numpy.arange(len(sentences))
    columns = [
        sentences - words.sentence_of[words.offsets[events.docs]],
        numbers - events.docs.searchsorted(events.docs),
        numbers - sentences.searchsorted(sentences),
        sentences.searchsorted(sentences, side="right") - 1 - numbers,
        mentions.before,
        mentions.total,
    ]
    return numpy.ascontiguousarray(_bucket(columns) + numpy.arange(0, EVENT_ROWS, _SIZE))


def pair_positions(events: Events, mentions: Mentions, first: Ints, second: Ints) -> Ints:
    """[pairs, 5]: the sentences, events, words and punctuation between, and repeated triggers."""
    marks = events.words.is_punct.cumsum()
    sentences = events.sentences[second] - events.sentences[first]
    starts, ends = events.starts[second], events.ends[first]
    rows = _bucket(
        [sentences, second - first, starts - ends, marks[starts] - marks[ends - 1], first]
    )
    same = mentions.form[first] == mentions.form[second]
    rows[:, 4] = (
        same + 2 * (mentions.next[first] < second) + 4 * (mentions.previous[second] > first)
    )
    rows += _SIZE * (sentences > 0)[:, None] + numpy.arange(0, PAIR_ROWS, 2 * _SIZE)
    return numpy.ascontiguousarray(rows)


def stretches(events: Events) -> tuple[Ints, Ints]:
    """Cut sentences at triggers: each word's stretch, and [events, 2] those before and after each.

    A trigger at the edge of its sentence gets an empty stretch, numbered after all the others.
    """
    edges = numpy.append(events.words.opens_sentence, True)
    cuts = edges.copy()
    cuts[events.starts] = cuts[events.ends] = True
    stretch_of = cuts.cumsum() - 1
    before = numpy.where(edges[events.starts], stretch_of[-1], stretch_of[events.starts - 1])
    after = numpy.where(edges[events.ends], stretch_of[-1], stretch_of[events.ends])
    return stretch_of[:-1], numpy.stack([before, after], axis=1)

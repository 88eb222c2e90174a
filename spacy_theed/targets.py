"""What THEED is to learn from a batch: labels for sentences, or for whole documents."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy

from spacy_events.corpus.records import Record, document_labels, sentence_labels
from spacy_events.tokens import Words, expand_ranges

from .modules import Sentences


class Bags(NamedTuple):
    """Runs of sentences that have one set of labels. A labelled sentence is a bag of one."""

    sentences: Any
    """[members]: the sentences in each bag, bag by bag."""
    bag_of: Any
    """[members]"""
    labels: Any
    """[bags, types], 1 or 0."""
    known: Any
    """[bags, types], 0 where the type was not looked for."""
    n_unknown: int
    """Gold labels that the component doesn't have."""


def _bags(record: Record) -> list[tuple[int, int, list[str]]]:
    bags = sentence_labels(record)
    whole = document_labels(record)
    says_more = whole is not None and (
        len(bags) < len(record.get("sentences") or [0])
        or not set(whole) <= {label for _, _, labels in bags for label in labels}
    )
    return [*bags, (0, len(record["text"]), whole or [])] if says_more else bags


def make_bags(
    words: Words, records: Sequence[Record], columns: Mapping[str, int], component: str
) -> tuple[Sentences, Bags] | tuple[None, None]:
    """The sentences to score, which are the gold ones where there are any, and their labels."""
    opens = numpy.append(words.opens_sentence, True)
    ranges, positives, known = [], [], []
    masks: dict[tuple[str, ...] | None, Any] = {None: numpy.ones(len(columns), dtype="float32")}
    for i, record in enumerate(records):
        bags = _bags(record) if words.has_words(i) else []
        if not bags:
            continue
        if record.get("sentences"):
            opens[words.offsets[i] + 1 : words.offsets[i + 1]] = False
            opens[words.align(i, [(s["start"], s["end"]) for s in record["sentences"]])] = True
        else:
            words.require_sentences(component, [i])
        label_set = None if record.get("label_set") is None else tuple(record["label_set"])
        if label_set not in masks:
            masks[label_set] = numpy.isin(list(columns), label_set or []).astype("float32")
        ranges.append(words.align(i, [bag[:2] for bag in bags]))
        positives += [set(labels) for _, _, labels in bags]
        known += [masks[label_set]] * len(bags)
    if not ranges:
        return None, None
    edges = opens.nonzero()[0]
    first, last = edges.searchsorted(numpy.concatenate(ranges)).T
    bag_of, members = expand_ranges(first, last - first)
    labels = numpy.zeros((len(positives), len(columns)), dtype="float32")
    cells = [(i, columns[k]) for i, found in enumerate(positives) for k in found if k in columns]
    labels[tuple(numpy.array(cells, dtype="int64").reshape(-1, 2).T)] = 1
    n_unknown = sum(map(len, positives)) - len(cells)
    return (
        Sentences(opens[:-1].cumsum() - 1, edges),
        Bags(members, bag_of, labels, numpy.maximum(known, labels), n_unknown),
    )

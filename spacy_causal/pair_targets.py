"""What `causal` is to learn from a batch of pairs."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy

from spacy_events.corpus.records import Record
from spacy_events.scoring import GoldLinks
from spacy_events.tokens import Floats, Ints

from .candidates import Events, range_keys
from .pairs import BACKWARD, FORWARD, NO_LINK

_SHARED_BY_TWINS = 0.7


class PairTargets(NamedTuple):
    allowed: Any
    """[pairs, 3]"""
    types: Any
    """[events]"""
    twins: Any
    """[pairs, 2]"""


def allowed_classes(events: Events, pairs: Ints, records: Sequence[Record]) -> Any:
    """[pairs, 3]: which classes agree with the gold data. All three where it says nothing.

    A predicted event that matches no gold one has no links inside `events_cover`. Outside it, or
    if it overlaps a gold event and so may be that event, its pairs are not judged.
    """
    words = events.words
    event_keys = range_keys(numpy.stack([events.starts, events.ends], axis=1))
    number = {key: i for i, key in enumerate(event_keys.tolist())}
    judged = numpy.zeros(len(event_keys), dtype=bool)
    linked: dict[int, set[int]] = {}
    edges = events.docs.searchsorted(numpy.arange(len(records) + 1)).tolist()
    for doc, record in enumerate(records):
        if record.get("links") is None or edges[doc] == edges[doc + 1]:
            continue
        gold = GoldLinks(record)
        offsets = [(event["start"], event["end"]) for event in record.get("events") or ()]
        ranges = words.align(doc, offsets)
        at = dict(zip(offsets, map(number.get, range_keys(ranges).tolist()), strict=True))
        matched = set(at.values())
        for i in range(edges[doc], edges[doc + 1]):
            judged[i] = i in matched or (
                gold.judges(events.mentions[i][:2])
                and not ((ranges[:, 0] < events.ends[i]) & (events.starts[i] < ranges[:, 1])).any()
            )
        for (cause, effect), directed in gold.links.items():
            source, target = at[cause], at[effect]
            if source is not None and target is not None:
                way = FORWARD if source < target else BACKWARD
                key = (min(source, target) << 32) + max(source, target)
                linked.setdefault(key, set()).update([way] if directed else [FORWARD, BACKWARD])
    allowed = numpy.ones((len(pairs), 3), dtype=bool)
    allowed[judged[pairs].all(axis=1), FORWARD:] = False
    pair_keys = range_keys(pairs)
    for i in numpy.isin(pair_keys, list(linked)).nonzero()[0].tolist():
        allowed[i] = [way in linked[pair_keys[i]] for way in range(3)]
    return allowed


def twin_targets(events: Events, pairs: Ints, allowed: Any) -> Floats:
    """[pairs, 2]: whether two events are twins, and whether that is known.

    Twins stand in different sentences and share most of the events that they are linked with, as
    mentions of one event do. Of two events that have no links, nothing is known.
    """
    partners: dict[int, set[int]] = defaultdict(set)
    for first, second in pairs[~allowed[:, NO_LINK]].tolist():
        partners[first].add(second)
        partners[second].add(first)
    linked = numpy.isin(pairs, list(partners))
    across = numpy.not_equal(*events.sentences[pairs.T])
    targets = numpy.zeros((len(pairs), 2), dtype="float32")
    targets[:, 1] = ~allowed.all(axis=1) & (linked.any(axis=1) | ~across)
    for i in (linked.all(axis=1) & across).nonzero()[0].tolist():
        one, other = (partners[event] for event in pairs[i].tolist())
        targets[i, 0] = len(one & other) > _SHARED_BY_TWINS * len(one | other)
    return targets

"""Precision, recall and F1 of types, events and links, matched by characters.

Nothing is scored where the gold data says nothing. Gold items that tokens or the candidate window
put out of reach still count, as misses.
"""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import islice
from typing import Any, NamedTuple

from spacy import registry
from spacy.tokens import Doc, Span
from spacy.training import Example

from .annotations import EVENTS, stored_types
from .corpus.examples import gold_record
from .corpus.records import Record, causal_links, covered, document_labels, sentence_labels

Offsets = tuple[int, int]


class Tally(NamedTuple):
    right: int
    found: int
    gold: int

    @property
    def p(self) -> float:
        return self.right / self.found if self.found else 0.0

    @property
    def r(self) -> float:
        return self.right / self.gold if self.gold else 0.0

    @property
    def f(self) -> float:
        return 2 * self.right / (self.found + self.gold) if self.right else 0.0


class Outcome(NamedTuple):
    """One item that was predicted, is gold, or both."""

    group: str
    """Its type, its role, or for a link "within" or "across"."""
    found: bool
    gold: bool
    score: float | None
    spans: tuple[Offsets, ...]
    """The sentence and any evidence; the trigger and any argument; or the cause and the effect."""


def tally(outcomes: Collection[Outcome]) -> Tally:
    return Tally(
        sum(o.found and o.gold for o in outcomes),
        sum(o.found for o in outcomes),
        sum(o.gold for o in outcomes),
    )


def _offsets(span: Span) -> Offsets:
    return span.start_char, span.end_char


def _triggers(record: Record) -> dict[Any, Offsets]:
    return {event.get("id"): (event["start"], event["end"]) for event in record.get("events") or ()}


def labelled_units(record: Record) -> list[tuple[int, int, list[str]]]:
    """What a record gives types to: its labelled sentences, or else its whole text."""
    if sentences := sentence_labels(record):
        return sentences
    labels = document_labels(record)
    return [] if labels is None else [(0, len(record["text"]), labels)]


def type_outcomes(
    doc: Doc, record: Record, *, labels: Collection[str] = (), count_repeats: bool = False
) -> Iterator[Outcome]:
    """A detection belongs to the gold sentence that holds its evidence."""
    units = labelled_units(record)
    starts = [start for start, _, _ in units]
    known = record.get("label_set")
    detected: list[dict[str, tuple[float, Offsets]]] = [{} for _ in units]
    for sentence, types in stored_types(doc).items():
        for label, score, evidence in types:
            at = _offsets(evidence) if evidence is not None else sentence
            unit = bisect_right(starts, at[0]) - 1
            if unit >= 0 and at[0] < units[unit][1] and (not labels or label in labels):
                detected[unit][label] = max(detected[unit].get(label, (0, at)), (score, at))
    for (start, end, gold), found in zip(units, detected, strict=True):
        for label, (score, at) in found.items():
            if known is None or label in known or label in gold:
                yield Outcome(label, True, label in gold, score, ((start, end), at))
        for label, count in Counter(gold).items():
            missed = (count if count_repeats else 1) - (label in found)
            yield from [Outcome(label, False, True, None, ((start, end),))] * missed


def _compare(found: dict[Any, float | None], gold: Collection[Any]) -> Iterator[Outcome]:
    """Outcomes for items of the form (group, *spans)."""
    for item in {**found, **dict.fromkeys(gold)}:
        yield Outcome(item[0], item in found, item in gold, found.get(item), item[1:])


def event_outcomes(
    doc: Doc, record: Record, *, spans_key: str = EVENTS, typed: bool = False
) -> Iterator[Outcome]:
    """Triggers by their exact characters; if `typed`, by their types too."""
    events = record.get("events")
    if events is None or typed and not all(event.get("label") for event in events):
        return iter(())
    if typed and not events and not record.get("label_set"):
        return iter(())
    gold = [(e["label"] if typed else "", (e["start"], e["end"])) for e in events]
    found = [(s.label_ if typed else "", _offsets(s)) for s in doc.spans.get(spans_key, ())]
    return _compare(
        {item: None for item in found if covered(record, *item[1])},
        {item: None for item in gold if covered(record, *item[1])},
    )


def argument_outcomes(doc: Doc, record: Record, *, spans_key: str = EVENTS) -> Iterator[Outcome]:
    """Arguments by role, trigger and exact characters."""
    events = [e for e in record.get("events") or () if covered(record, e["start"], e["end"])]
    unknown = {(e["start"], e["end"]) for e in events if e.get("arguments") is None}
    if len(unknown) == len({(e["start"], e["end"]) for e in events}):
        return iter(())
    gold = {
        (a["role"], (e["start"], e["end"]), (a["start"], a["end"])): None
        for e in events
        for a in e.get("arguments") or ()
    }
    found: dict[Any, float | None] = {
        (role, _offsets(event), _offsets(span)): None
        for event in doc.spans.get(spans_key, ())
        if _offsets(event) not in unknown and covered(record, *_offsets(event))
        for role, span in event._.event_arguments
    }
    return _compare(found, gold)


class GoldLinks:
    """A record's links, for judging predicted ones."""

    def __init__(self, record: Record) -> None:
        self._record = record
        triggers = _triggers(record)
        self._triggers = set(triggers.values())
        self.links: dict[tuple[Offsets, Offsets], bool] = {}
        """(cause, effect) → whether the direction is known."""
        for link in causal_links(record):
            ends = triggers[link["cause"]], triggers[link["effect"]]
            directed = link.get("directed") is not False
            if ends[0] != ends[1] and (directed or ends[::-1] not in self.links):
                self.links[ends] = directed

    def judges(self, event: Offsets) -> bool:
        """Whether the record says anything about this event's links."""
        return event in self._triggers or covered(self._record, *event)

    def match(
        self, cause: Offsets, effect: Offsets, directed: bool
    ) -> tuple[Offsets, Offsets] | None:
        if (cause, effect) in self.links:
            return cause, effect
        reverse = self.links.get((effect, cause))
        return (effect, cause) if reverse is not None and not (reverse and directed) else None


def link_outcomes(doc: Doc, record: Record, *, directed: bool = True) -> Iterator[Outcome]:
    """A reversed link is a miss and a false positive, unless direction is ignored or unknown."""
    if record.get("links") is None:
        return
    starts = [sentence["start"] for sentence in record.get("sentences") or ()]
    if not starts and doc.has_annotation("SENT_START"):
        starts = [sentence.start_char for sentence in doc.sents]

    def group(cause: Offsets, effect: Offsets) -> str:
        same = bisect_right(starts, cause[0]) == bisect_right(starts, effect[0])
        return "within" if same else "across"

    gold = GoldLinks(record)
    missed = {ends if directed else tuple(sorted(ends)): ends for ends in gold.links}
    for link in doc._.causal_links:
        ends = _offsets(link.cause), _offsets(link.effect)
        if all(map(gold.judges, ends)):
            match = gold.match(*ends, directed and link.directed)
            right = match and missed.pop(match if directed else tuple(sorted(match)), None)
            yield Outcome(group(*ends), True, bool(right), link.score, ends)
    for ends in missed.values():
        yield Outcome(group(*ends), False, True, None, ends)


def summarise(
    examples: Iterable[Example],
    name: str,
    judge: Callable[..., Iterator[Outcome]],
    per: str | None = None,
    **settings: Any,
) -> dict[str, Any]:
    """Micro scores under `name_p`, `name_r` and `name_f`; None if nothing is gold or found."""
    outcomes = [o for eg in examples for o in judge(eg.predicted, gold_record(eg), **settings)]
    total = tally(outcomes)
    scores: dict[str, Any] = {f"{name}_{k}": getattr(total, k) if outcomes else None for k in "prf"}
    if per:
        groups = defaultdict(list)
        for outcome in outcomes:
            groups[outcome.group].append(outcome)
        tallies = {group: tally(groups[group]) for group in sorted(groups)}
        scores[f"{name}_per_{per}"] = {
            group: {"p": t.p, "r": t.r, "f": t.f, **t._asdict()} for group, t in tallies.items()
        }
    return scores


def score_types(
    examples: Iterable[Example],
    *,
    labels: Collection[str] = (),
    count_repeats: bool = False,
    **_: Any,
) -> dict[str, Any]:
    settings = {"labels": frozenset(labels), "count_repeats": count_repeats}
    scores = summarise(examples, "types", type_outcomes, "type", **settings)
    pointed = [
        any(
            event.get("label") == o.group and event["start"] < end and start < event["end"]
            for event in events
        )
        for eg in examples
        if (events := gold_record(eg).get("events")) and all(e.get("label") for e in events)
        for o in type_outcomes(eg.predicted, gold_record(eg), labels=settings["labels"])  # type: ignore[arg-type]
        if o.found and o.gold
        for start, end in o.spans[1:]
    ]
    scores["types_evidence"] = sum(pointed) / len(pointed) if pointed else None
    # The keys that `spacy evaluate` prints, unless a text classifier in the pipeline needs them.
    if all(eg.predicted.cats.keys() <= set(labels) for eg in islice(examples, 1)):
        scores |= {f"cats_micro_{key}": scores[f"types_{key}"] for key in "prf"}
        scores |= {"cats_score": scores["types_f"], "cats_score_desc": "micro F"}
        per_type = scores["types_per_type"].items()
        scores["cats_f_per_type"] = {label: {k: row[k] for k in "prf"} for label, row in per_type}
    return scores


def score_events(
    examples: Iterable[Example], *, spans_key: str = EVENTS, **_: Any
) -> dict[str, Any]:
    triggers = summarise(examples, "events", event_outcomes, spans_key=spans_key)
    return {
        **triggers,
        **{f"spans_{spans_key}_{key}": triggers[f"events_{key}"] for key in "prf"},
        **summarise(
            examples, "typed_events", event_outcomes, "type", spans_key=spans_key, typed=True
        ),
        **summarise(examples, "arguments", argument_outcomes, "role", spans_key=spans_key),
    }


def score_links(examples: Iterable[Example], **_: Any) -> dict[str, Any]:
    return {
        **summarise(examples, "links", link_outcomes, "distance"),
        **summarise(examples, "undirected_links", link_outcomes, "distance", directed=False),
    }


@registry.scorers("spacy_events.types_scorer.v1")
def make_types_scorer() -> Callable:
    return score_types


@registry.scorers("spacy_events.events_scorer.v1")
def make_events_scorer() -> Callable:
    return score_events


@registry.scorers("spacy_events.links_scorer.v1")
def make_links_scorer() -> Callable:
    return score_links

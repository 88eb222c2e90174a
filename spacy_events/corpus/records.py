"""The record format: what makes a record valid, and what it says about types and links.

A missing or null key means "not annotated"; an empty list means "annotated: none".
"""

import reprlib
from bisect import bisect_left
from collections.abc import Iterator
from typing import Any

from ..errors import InputError

Record = dict[str, Any]

KEYS = frozenset(
    {"id", "text", "labels", "label_set", "scores", "sentences", "events", "events_cover"}
    | {"links", "tokens", "entities", "predicted"}
)


def sentence_labels(record: Record) -> list[tuple[int, int, list[str]]]:
    """(start, end, labels with repeats) for each sentence that is annotated for types."""
    parts = _label_parts(record, record.get("sentences") or [])
    return [(start, end, labels) for start, end, labels in parts if labels is not None]


def document_labels(record: Record) -> list[str] | None:
    """The types that the whole text reports, or None if some of it isn't annotated for types."""
    if record.get("labels") is not None:
        return list(record["labels"])
    text, sentences = record["text"], record.get("sentences") or []
    ends = [0, *(sentence["end"] for sentence in sentences)]
    starts = [*(sentence["start"] for sentence in sentences), len(text)]
    gaps = [
        {"start": start, "end": end}
        for start, end in zip(ends, starts, strict=True)
        if text[start:end].strip() or not sentences
    ]
    found: dict[str, None] = {}
    for _, _, labels in _label_parts(record, [*sentences, *gaps]):
        if labels is None:
            return None
        found.update(dict.fromkeys(labels))
    return list(found)


def _label_parts(
    record: Record, parts: list[Record]
) -> Iterator[tuple[int, int, list[str] | None]]:
    """Each part's own labels, or else those of the events that start in it."""
    events = sorted(record.get("events") or (), key=lambda event: event["start"])
    starts = [event["start"] for event in events]
    typed = record.get("events") is not None and (
        record.get("label_set") or any(event.get("label") for event in events)
    )
    for part in parts:
        start, end, labels = part["start"], part["end"], part.get("labels")
        if labels is None and typed and covered(record, start, end):
            inside = events[bisect_left(starts, start) : bisect_left(starts, end)]
            if all(event.get("label") for event in inside):
                labels = [event["label"] for event in inside]
        yield start, end, labels


def record_labels(record: Record) -> set[str]:
    """Every type that the record names, in `label_set` too."""
    labels = {*(record.get("labels") or ()), *(record.get("label_set") or ())}
    for sentence in record.get("sentences") or ():
        labels.update(sentence.get("labels") or ())
    labels.update(event["label"] for event in record.get("events") or () if event.get("label"))
    return labels


def causal_links(record: Record) -> list[Record]:
    """The links that say "caused", as against pairs that were judged to be something else."""
    return [link for link in record.get("links") or () if link.get("label") in (None, "cause")]


def covered(record: Record, start: int, end: int) -> bool:
    """Whether `events_cover` holds all of these characters, white space apart."""
    if record.get("events_cover") is None:
        return True
    text = record["text"]
    for first, last in sorted(record["events_cover"]):
        if last > start:
            if first >= end or text[start:first].strip():
                break
            start = last
    return not text[start:end].strip()


def validate_record(record: Any) -> None:
    """Raise an InputError that names the first key to break the format. Unknown keys pass."""
    _expect(isinstance(record, dict), "a record", 'an object such as {"text": "..."}', record)
    if "text" not in record:
        raise InputError(f'the record has no "text" key; its keys are {reprlib.repr([*record])}')
    text = record["text"]
    _expect(isinstance(text, str), "text", "a string", text)
    size = len(text)
    _check_labels(record, "")
    _check_names(record, "label_set", "")
    _check_names(record, "predicted", "")
    for name, pair in _items(record, "events_cover", ""):
        _check_pair(pair, name, size)
    _check_order(
        [(name, *_check_pair(pair, name, size)) for name, pair in _items(record, "tokens")]
    )
    for name, entity in _items(record, "entities"):
        _check_span(entity, name, size)
    _check_order([(n, *_check_sentence(s, n, size)) for n, s in _items(record, "sentences")])
    ids = set()
    for name, event in _items(record, "events"):
        _check_event(event, name, size)
        if event.get("id") is not None:
            _expect(event["id"] not in ids, f"{name}.id", "used by no other event", event["id"])
            ids.add(event["id"])
    for name, link in _items(record, "links"):
        _check_link(link, name, ids)


def _expect(holds: bool, name: str, wanted: str, value: Any) -> None:
    if not holds:
        raise InputError(f"{name} must be {wanted}, but it is {reprlib.repr(value)}")


def _check_optional(owner: Record, key: str, at: str, wanted: str, *kinds: type) -> None:
    value = owner.get(key)
    _expect(value is None or type(value) in kinds, at + key, wanted, value)


def _items(owner: Record, key: str, at: str = "") -> list[tuple[str, Any]]:
    if owner.get(key) is None:
        return []
    _check_optional(owner, key, at, "a list", list, tuple)
    return [(f"{at}{key}[{i}]", item) for i, item in enumerate(owner[key])]


def _check_names(owner: Record, key: str, at: str) -> None:
    names = owner.get(key)
    if type(names) is list and set(map(type, names)) == {str} and all(map(str.strip, names)):
        return  # the usual case, and a `label_set` on every record can be long
    for name, label in _items(owner, key, at):
        _expect(isinstance(label, str) and bool(label.strip()), name, "a name in quotes", label)


def _check_labels(owner: Record, at: str) -> None:
    _check_names(owner, "labels", at)
    _check_optional(owner, "scores", at, "an object from labels to numbers", dict)
    for label, score in (owner.get("scores") or {}).items():
        _expect(_is_score(score), f"{at}scores[{label!r}]", "a number from 0 to 1", score)


def _is_score(value: Any) -> bool:
    return type(value) in (int, float) and 0 <= value <= 1


def _check_pair(pair: Any, name: str, size: int) -> tuple[int, int]:
    _expect(isinstance(pair, list | tuple) and len(pair) == 2, name, "[start, end]", pair)
    start, end = pair
    if not (type(start) is int and type(end) is int and 0 <= start < end <= size):
        raise InputError(
            f"{name} has start {reprlib.repr(start)} and end {reprlib.repr(end)}; offsets are "
            f"whole numbers of characters with 0 <= start < end <= {size}, the text's length"
        )
    return start, end


def _check_span(span: Any, name: str, size: int) -> tuple[int, int]:
    _expect(isinstance(span, dict), name, 'an object with "start" and "end"', span)
    _check_optional(span, "label", f"{name}.", "a string", str)
    return _check_pair((span.get("start"), span.get("end")), name, size)


def _check_order(spans: list[tuple[str, int, int]]) -> None:
    reached = 0
    for name, start, end in spans:
        if start < reached:
            raise InputError(
                f"{name} starts at {start}, before the one ahead of it ends at {reached}; "
                "list them in order, without overlap"
            )
        reached = end


def _check_sentence(sentence: Any, name: str, size: int) -> tuple[int, int]:
    offsets = _check_span(sentence, name, size)
    _check_labels(sentence, f"{name}.")
    _check_optional(sentence, "evidence", f"{name}.", "an object from labels to offsets", dict)
    for label, pair in (sentence.get("evidence") or {}).items():
        _check_pair(pair, f"{name}.evidence[{label!r}]", size)
    return offsets


def _check_event(event: Any, name: str, size: int) -> None:
    _check_span(event, name, size)
    for key in "id", "coref":
        _check_optional(event, key, f"{name}.", "a string or a whole number", str, int)
    if event.get("extent") is not None:
        _check_pair(event["extent"], f"{name}.extent", size)
    for place, argument in _items(event, "arguments", f"{name}."):
        _check_span(argument, place, size)
        role = argument.get("role")
        _expect(isinstance(role, str) and bool(role), f"{place}.role", "a name in quotes", role)


def _check_link(link: Any, name: str, ids: set[Any]) -> None:
    _expect(isinstance(link, dict), name, 'an object with "cause" and "effect"', link)
    for key in "cause", "effect":
        end = link.get(key)
        _expect(type(end) in (str, int) and end in ids, f"{name}.{key}", "an event's id", end)
    if link["cause"] == link["effect"]:
        raise InputError(f"{name} links the event {link['cause']!r} to itself; remove it")
    _check_optional(link, "label", f"{name}.", "a string", str)
    _check_optional(link, "directed", f"{name}.", "true or false", bool)
    score = link.get("score")
    _expect(score is None or _is_score(score), f"{name}.score", "a number from 0 to 1", score)

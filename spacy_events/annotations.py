"""What an annotated Doc holds, and how it is stored.

Everything is kept as plain values in private Span extensions, with other spans given in characters
relative to the owner, together with their words. That survives serialising, `Doc.from_docs`,
slicing and merging: what no longer finds its words is left out on reading. This is the only module
that knows the layout of `Doc.user_data` keys.
"""

from collections.abc import Container, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from spacy.tokens import Doc, Span

EVENTS = "events"

_TYPES = "_events_types"
_ARGUMENTS = "_events_arguments"
_EXTENT = "_events_extent"
_LINKS = "_events_links"
_SOURCE = "_events_record"
_PREDICTED = "_events_predicted"

Place = tuple[int, int, str]
"""A stretch of text: its first character, its end, and its words."""


class EventType(NamedTuple):
    """A kind of event that a sentence reports, and the words that show it."""

    label: str
    score: float = 1.0
    evidence: Span | None = None


class EventArgument(NamedTuple):
    """A participant or circumstance of an event."""

    role: str
    span: Span


class CausalLink(NamedTuple):
    """One event causing another. `directed` is false where gold data leaves the direction open."""

    cause: Span
    effect: Span
    score: float = 1.0
    directed: bool = True


def place_of(span: Span) -> Place:
    return span.start_char, span.end_char, span.text


def _locate(doc: Doc, start: int, words: str, label: str = "") -> Span | None:
    """The tokens that hold `words` at `start`, if they are still there."""
    if start < 0:
        return None
    span = doc.char_span(start, start + len(words), label=label, alignment_mode="expand")
    if span is None or start < span.start_char:
        return None
    return span if span.text.startswith(words, start - span.start_char) else None


def _data(doc: Doc) -> dict[Any, Any]:
    return doc.user_data


def _stored(doc: Doc, name: str) -> Iterator[tuple[int, int, Any]]:
    for key, value in list(_data(doc).items()):
        if isinstance(key, tuple) and key[:2] == ("._.", name):
            yield key[2], key[3], value


def _clear(doc: Doc, name: str) -> None:
    for start, end, _ in _stored(doc, name):
        del _data(doc)["._.", name, start, end]


def _own(span: Span, name: str) -> Any:
    return _data(span.doc).get(("._.", name, span.start_char, span.end_char))


def store_types(
    doc: Doc, start: int, end: int, types: Iterable[tuple[str, float, Place | None]]
) -> None:
    """Set the types of the sentence between two characters."""
    rows = [  # tuples, which the garbage collector stops tracking
        (label, score, place[0] - start, place[2]) if place else (label, score, 0, None)
        for label, score, place in types
    ]
    _data(doc)["._.", _TYPES, start, end] = tuple(rows)


def stored_types(doc: Doc) -> dict[tuple[int, int], tuple[EventType, ...]]:
    """The types of each sentence that has been judged, by its characters."""
    length = doc[-1].idx + len(doc[-1]) if len(doc) else 0
    return {
        (start, end): _read_types(doc, start, rows)
        for start, end, rows in _stored(doc, _TYPES)
        if start >= 0 and end <= length
    }


def _read_types(doc: Doc, start: int, rows: Sequence[Any]) -> tuple[EventType, ...]:
    types = []
    for label, score, offset, words in rows:
        evidence = _locate(doc, start + offset, words, label) if words else None
        if evidence is not None or not words:
            types.append(EventType(label, score, evidence))
    return tuple(types)


def clear_types(doc: Doc, labels: Container[str]) -> dict[tuple[int, int], list[Any]]:
    """Remove all types, and return those outside `labels` in the form that `store_types` takes."""
    kept = {
        sentence: [
            (found.label, found.score, found.evidence and place_of(found.evidence))
            for found in types
            if found.label not in labels
        ]
        for sentence, types in stored_types(doc).items()
    }
    _clear(doc, _TYPES)
    return kept


def without_spaces(span: Span) -> Span:
    """A sentence less the white space at its edges, which its types are not keyed by."""
    while len(span) > 1 and span[-1].is_space:
        span = span[:-1]
    while len(span) > 1 and span[0].is_space:
        span = span[1:]
    return span


def _get_types(span: Span) -> tuple[EventType, ...]:
    span = without_spaces(span)
    return _read_types(span.doc, span.start_char, _own(span, _TYPES) or ())


def _set_types(span: Span, types: Iterable[EventType]) -> None:
    span = without_spaces(span)
    rows = [(t.label, float(t.score), t.evidence and place_of(t.evidence)) for t in types]
    store_types(span.doc, span.start_char, span.end_char, rows)  # type: ignore[arg-type]


def store_arguments(doc: Doc, trigger: Place, arguments: Iterable[tuple[str, Place]]) -> None:
    start, end, words = trigger
    rows = [[role, place[0] - start, place[2]] for role, place in arguments]
    _data(doc)["._.", _ARGUMENTS, start, end] = [words, rows]


def take_over_events(doc: Doc, key: str) -> bool:
    """Make way for a model's events. False if the group was given to the pipeline, and stays."""
    if key in doc.spans:
        if doc.spans[key].attrs.get("given"):
            return False
        for event in doc.spans[key]:
            for name in (_ARGUMENTS, _EXTENT):
                _data(doc).pop(("._.", name, event.start_char, event.end_char), None)
    if key == EVENTS:
        mark_predicted(doc, "events")
    return True


def give_events(doc: Doc, key: str) -> None:
    """Mark a span group as one that components use and don't replace."""
    doc.spans[key].attrs["given"] = True


def _get_arguments(event: Span) -> tuple[EventArgument, ...]:
    words, rows = _own(event, _ARGUMENTS) or ("", ())
    if not rows or _locate(event.doc, event.start_char, words) is None:
        return ()
    found = [(role, _locate(event.doc, event.start_char + at, text)) for role, at, text in rows]
    return tuple(EventArgument(role, span) for role, span in found if span is not None)


def argument_offsets(doc: Doc, start: int, end: int) -> list[tuple[str, int, int]]:
    """The roles and characters of a trigger's arguments; its extent, if any, has the role ""."""
    rows = list(_data(doc).get(("._.", _ARGUMENTS, start, end), ("", ()))[1])
    if extent := _data(doc).get(("._.", _EXTENT, start, end)):
        rows.append(("", *extent))
    return [(role, start + at, start + at + len(words)) for role, at, words in rows]


def _set_arguments(event: Span, arguments: Iterable[EventArgument]) -> None:
    store_arguments(event.doc, place_of(event), [(role, place_of(s)) for role, s in arguments])


def store_extent(doc: Doc, trigger: Place, extent: Place) -> None:
    _data(doc)["._.", _EXTENT, trigger[0], trigger[1]] = [extent[0] - trigger[0], extent[2]]


End = tuple[Place, str]
"""One end of a link: the trigger and its label."""


def store_links(doc: Doc, links: Iterable[tuple[End, End, float, bool]]) -> None:
    """Replace the links. Each is kept on its cause; an empty entry at 0 says "judged"."""
    _clear(doc, _LINKS)
    data = _data(doc)
    data["._.", _LINKS, 0, 0] = []
    for ((start, end, words), label), (effect, effect_label), score, directed in links:
        row = [words, label, effect[0] - start, effect[2], effect_label, score, directed]
        data.setdefault(("._.", _LINKS, start, end), []).append(row)


def has_links(doc: Doc) -> bool:
    """Whether the Doc's links were annotated or predicted, even if there are none."""
    return any(True for _ in _stored(doc, _LINKS))


def _get_links(doc: Doc) -> tuple[CausalLink, ...]:
    links = []
    for start, _, rows in _stored(doc, _LINKS):
        for words, label, offset, effect_words, effect_label, score, directed in rows:
            cause = _locate(doc, start, words, label)
            effect = _locate(doc, start + offset, effect_words, effect_label)
            if cause is None or effect is None or _tokens(cause) == _tokens(effect):
                continue
            links.append(CausalLink(cause, effect, score, directed))
    return tuple(sorted(links, key=lambda link: sorted(map(_tokens, link[:2]))))


def _tokens(span: Span) -> tuple[int, int]:
    return span.start, span.end


def _set_links(doc: Doc, links: Iterable[CausalLink]) -> None:
    rows = []
    for cause, effect, score, directed in (CausalLink(*link) for link in links):
        if cause.doc is not doc or effect.doc is not doc:
            raise ValueError("Both ends of a causal link must be spans of the Doc that holds it.")
        if not len(cause) or not len(effect) or _tokens(cause) == _tokens(effect):
            raise ValueError(f"A causal link needs two different events, not {cause!r} twice.")
        ends = [(place_of(span), span.label_) for span in (cause, effect)]
        rows.append((ends[0], ends[1], float(score), bool(directed)))
    store_links(doc, rows)


def store_source(doc: Doc, source: str) -> None:
    """Keep the JSON of the record that a Doc was made from."""
    _data(doc)["._.", _SOURCE, None, None] = source


def stored_source(doc: Doc) -> str | None:
    return _data(doc).get(("._.", _SOURCE, None, None))


def predicted_keys(doc: Doc) -> Sequence[str]:
    """The keys of the record format that a model wrote."""
    return _data(doc).get(("._.", _PREDICTED, 0, 0), ())


def mark_predicted(doc: Doc, key: str) -> None:
    if key not in (keys := predicted_keys(doc)):
        _data(doc)["._.", _PREDICTED, 0, 0] = (*keys, key)


for _name in (_TYPES, _ARGUMENTS, _EXTENT, _LINKS, _PREDICTED):
    Span.set_extension(_name, default=None, force=True)
Span.set_extension("event_types", getter=_get_types, setter=_set_types, force=True)
Span.set_extension("event_arguments", getter=_get_arguments, setter=_set_arguments, force=True)
Doc.set_extension(_SOURCE, default=None, force=True)
Doc.set_extension("causal_links", getter=_get_links, setter=_set_links, force=True)

"""Spans and arrows from an annotation tool, made into events, arguments and links.

The tools don't say which spans are events or which arrows are causal. A `Scheme` works that out
from the names used across a whole project, so that every document is read the same way.
"""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import product
from typing import Any, NamedTuple

from ...errors import InputError
from ..records import Record, validate_record
from .json_items import json_entries
from .source import SHAPE_ERRORS, Entry, Source, logger, plain_name, unix_lines
from .spans import in_text_order, require_offsets

# Names as `plain_name` gives them.
_FORWARD = re.compile(
    "|caus(e[sd]?|al|ality|ation)(relation|link)?|causeeffect|causeof|effect|leadsto|ledto"
    "|result(s|ed)in|triggers|precondition|因果|导致"
)
_BACKWARD = re.compile("(is)?(causedby|dueto|becauseof|resultof|effectof|triggeredby)|hascause")
_BETWEEN_EVENTS = re.compile(
    "follows?|before|after|precedes|accompany|subevent|coref.*|no(ne|rel.*)"
)
_ENTITY = re.compile(
    "per(son)?|org(ani[sz]ation)?|loc(ation)?|place|gpe|fac(ility)?|date|time|money|entity"
    "|participant|signal|connective"
)
_UNTYPED = re.compile("|event|trigger|eventtrigger|cause|effect")


class Mark(NamedTuple):
    """A span. `pieces` are its offsets as the tool counts them, and `quote` its words if given."""

    pieces: list[tuple[int, int]]
    label: str
    quote: str | None = None
    place: str = ""


class Arrow(NamedTuple):
    source: Any
    target: Any
    label: str = ""
    directed: bool = True


@dataclass
class Marked:
    """One document as a tool holds it.

    Attributes:
        fields: the keys of its record that need no scheme, `text` among them.
        triggers: the marks that the tool itself calls events.
        done: false if nobody has annotated it.
        unasked: `labels` or `links`, if its annotator wasn't asked for what others were.
        notes: what was passed over, for one message about the whole project.
    """

    fields: Record
    marks: dict[Any, Mark] = field(default_factory=dict)
    arrows: list[Arrow] = field(default_factory=list)
    triggers: set[Any] = field(default_factory=set)
    done: bool = True
    unasked: set[str] = field(default_factory=set)
    notes: list[str] = field(default_factory=list)


def json_marks(source: Source, parse_task: Callable[[Any], Marked]) -> Iterator[Entry]:
    """Read a JSON export twice: for its scheme, and then for its records."""

    def marked(parse: Callable[[], Any]) -> Marked:
        return parse_task(parse())

    def record(parse: Callable[[], Any]) -> Record:
        return scheme.record(marked(parse))

    source.hold()
    scheme = Scheme((partial(marked, parse) for _, parse in json_entries(source)), source.name)
    for place, parse in json_entries(source):
        yield Entry(place, partial(record, parse))


class Scheme:
    """What a project's names mean, and which of types, events and links it annotates."""

    def __init__(self, documents: Iterable[Callable[[], Marked]], name: str) -> None:
        self.has_labels = self.has_links = self.has_arguments = False
        labels: set[str] = set()
        declared: set[str] = set()
        arrows: set[tuple[str, str, str]] = set()
        notes: Counter[str] = Counter()
        for parse in documents:
            with suppress(*SHAPE_ERRORS, OSError):  # reported when its record is built
                document = parse()
                label_of = {key: mark.label.strip() for key, mark in document.marks.items()}
                arrows |= {(label_of[a], label_of[b], k.strip()) for a, b, k, _ in document.arrows}
                declared |= {label_of[key] for key in document.triggers}
                labels.update(label_of.values())
                notes.update(document.notes)
                self.has_labels |= "labels" in document.fields
        self.events = _event_labels(labels, declared, arrows)
        joining = {k for a, b, k in arrows if {a, b} <= self.events}
        causal = {k for k in joining if _is(_FORWARD, k) or _is(_BACKWARD, k)}
        self.has_links = bool(causal)
        self.has_arguments = any((a in self.events) != (b in self.events) for a, b, _ in arrows)
        found = {
            "events": self.events,
            "entities": labels - self.events,
            "causal links": causal,
            "links that are not causal": joining - causal,
        }
        for kind, names in found.items():
            if names:
                listed = ", ".join(sorted(name or "(no name)" for name in names))
                logger.warning(f"{name}: read as {kind}: {listed}.")
        if joining and not causal:
            notes["links between events, since none has a name such as 'cause'"] = 0
        if any(self.events.isdisjoint(arrow[:2]) for arrow in arrows):
            notes["relations between two entities"] = 0
        for note, times in notes.items():
            logger.warning(f"{name}: passed over {note}{f' ({times:,})' if times else ''}.")

    def record(self, document: Marked) -> Record:
        text = document.fields["text"]
        validate_record({"text": text})
        record = {**document.fields, "text": unix_lines(text).rstrip()}
        if not document.done:
            return record
        if self.has_labels and "labels" not in document.unasked:
            record.setdefault("labels", [])
        spans = _locate(text, document.marks)
        events, entities = {}, []
        for key, mark in document.marks.items():
            label = mark.label.strip()
            if label not in self.events:
                entities.append({**spans[key], "label": label})
                continue
            events[key] = {"id": key, **spans[key]}
            events[key] |= {} if _is(_UNTYPED, label) else {"label": label}
            events[key] |= {"arguments": []} if self.has_arguments else {}
        links = []
        for arrow in document.arrows:
            source, target, label, _ = arrow
            if missing := {source, target} - spans.keys():
                raise InputError(f"a relation names {missing.pop()}, which is not a span here")
            if source in events and target in events:
                links.append(_link(arrow))
            elif source in events or target in events:
                event, entity = (source, target) if source in events else (target, source)
                role = label.strip() or document.marks[entity].label
                events[event]["arguments"].append({"role": role, **spans[entity]})
        record |= {"events": in_text_order(events.values())} if self.events else {}
        record |= {"links": links} if self.has_links and "links" not in document.unasked else {}
        return record | ({"entities": in_text_order(entities)} if entities else {})


def _is(names: re.Pattern[str], name: str) -> bool:
    return bool(names.fullmatch(plain_name(name)))


def _event_labels(
    labels: set[str], declared: set[str], arrows: set[tuple[str, str, str]]
) -> set[str]:
    """The labels that the tool calls events, or else all but arguments and known entities."""
    if declared:
        return declared
    entities = {label for label in labels if _is(_ENTITY, label)}
    kinds = _FORWARD, _BACKWARD, _BETWEEN_EVENTS
    linked = {arrow for arrow in arrows if any(_is(kind, arrow[2]) for kind in kinds)}
    certain = {label for a, b, _ in linked for label in (a, b)} - entities
    roles = [(a, b) for a, b, _ in arrows - linked if a not in entities]
    arguments = {b for _, b in roles} - {a for a, _ in roles} - certain
    return labels - entities - arguments


def _link(arrow: Arrow) -> Record:
    source, target, label, directed = arrow
    if _is(_BACKWARD, label):
        source, target = target, source
    link = {"cause": source, "effect": target}
    if not (_is(_FORWARD, label) or _is(_BACKWARD, label)):
        link["label"] = label.strip()
    return link if directed else {**link, "directed": False}


def _locate(saved: str, marks: dict[Any, Mark]) -> dict[Any, Record]:
    """Each mark's characters in the text with plain line breaks, less white space at its edges.

    Tools differ in whether CRLF and an emoji count as one or two, and a byte-order mark as none or
    one. The way of counting is the first under which every mark has the words that it quotes.
    """
    require_offsets(*(at for mark in marks.values() for piece in mark.pieces for at in piece))
    text = unix_lines(saved)
    crlf = [found.start() - n for n, found in enumerate(re.finditer("\r\n", saved))]
    breaks = [crlf, []] if crlf else [[], [found.start() for found in re.finditer("\n", text)]]
    emoji = [found.start() for found in re.finditer("[\U00010000-\U0010ffff]", text)]
    faults = []
    for start_mark, wide, newlines in product([[], [-1]], [[], emoji], breaks):
        extra = [at + n for n, at in enumerate(sorted(start_mark + wide + newlines))]
        spans = {}
        for key, mark in marks.items():
            pieces = [[at - bisect_left(extra, at) for at in piece] for piece in mark.pieces]
            start, end = min(a for a, _ in pieces), max(b for _, b in pieces)
            words = " ".join(text[a:b] for a, b in pieces)
            inside = 0 <= start < end <= len(text) and words.strip()
            if not inside or not _same(words, mark.quote or words):
                found = f"is {words[:40]!r}" if inside else "has no words, or isn't in the text"
                faults.append(
                    f"{mark.place}the span {key} ({mark.quote or mark.label!r} from "
                    f"{mark.pieces[0][0]}) {found} here. Use the text that was annotated"
                )
                break
            whole = text[start:end]
            start += len(whole) - len(whole.lstrip())
            spans[key] = {"start": start, "end": start + len(whole.strip())}
        else:
            return spans
    raise InputError(faults[0])


def _same(words: str, quote: str) -> bool:
    """Tools write a line break in a quote as a space, or as a backslash and an n."""
    return words.split() in (quote.split(), quote.replace("\\n", " ").split())

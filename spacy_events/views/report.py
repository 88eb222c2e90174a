"""A record as every view reads it, with its gaps filled and its references followed."""

from __future__ import annotations

import json
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import chain
from typing import TYPE_CHECKING, Any

from ..corpus.records import KEYS, Record, causal_links, document_labels, sentence_labels

if TYPE_CHECKING:
    from spacy.tokens import Doc

_ANNOTATIONS = KEYS - {"id", "text"}

_STAND_INS = {
    **{code: 0x2400 + code for code in range(0x20) if chr(code) not in "\t\n\r"},
    **dict.fromkeys([*range(0x7F, 0xA0), *range(0xD800, 0xE000), 0xFFFE, 0xFFFF], 0xFFFD),
}


def visible(value: Any) -> str:
    """A value as text, with a sign (␛, �) for each character that XML or a terminal can't hold."""
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)
    return text if text.isprintable() else text.translate(_STAND_INS)


def one_line(value: Any) -> str:
    return " ".join(visible(value).split())


def _with_score(text: str, score: float | None) -> str:
    return text if score is None else f"{text} {score:.2f}"


@dataclass(frozen=True)
class Type:
    label: str
    score: float | None
    evidence: tuple[int, int] | None = None

    def __str__(self) -> str:
        return _with_score(self.label, self.score)


@dataclass(frozen=True)
class Sentence:
    start: int
    end: int
    types: list[Type]


@dataclass(frozen=True)
class Event:
    start: int
    end: int
    words: str
    label: str
    arguments: str

    def __str__(self) -> str:
        return f"{self.words} ({self.label})" if self.label else self.words


@dataclass(frozen=True)
class Link:
    cause: Event
    effect: Event
    score: float | None
    directed: bool

    @property
    def arrow(self) -> str:
        return "→" if self.directed else "↔"

    def __str__(self) -> str:
        return _with_score(f"{self.cause} {self.arrow} {self.effect}", self.score)


class Report:
    """One document. `number` is its place in the collection, from 1, and names it if no id does."""

    def __init__(self, record: Record, number: int) -> None:
        self.number = number
        self.id = f"#{number}" if record.get("id") is None else record["id"]
        self.text = visible(record["text"])
        self.columns = {key: value for key, value in record.items() if key not in _ANNOTATIONS}
        self.columns["id"] = self.id
        self.own_columns = {k: v for k, v in self.columns.items() if k not in ("id", "text")}

        events = [(item.get("id"), self._event(item)) for item in record.get("events") or ()]
        self.events = sorted((event for _, event in events), key=lambda e: (e.start, e.end))
        named = dict(events)
        self.links = [
            Link(
                named[x["cause"]],
                named[x["effect"]],
                x.get("score"),
                x.get("directed") is not False,
            )
            for x in causal_links(record)
        ]

        labels = {(start, end): found for start, end, found in sentence_labels(record)}
        self.sentences: list[Sentence] = []
        for item in sorted(record.get("sentences") or (), key=lambda item: item["start"]):
            at = item["start"], item["end"]
            types = _types(labels.get(at), item.get("scores"), item.get("evidence"))
            self.sentences.append(Sentence(*at, types))
        known = document_labels(record)
        if known is None:  # only part of the text is annotated
            known = [*chain(*labels.values()), *(e.label for e in self.events if e.label)]
        self.types = _types(known, record.get("scores"), None)

        # Passages are the sentences, widened so that none of the text between them is left out.
        sentences = self.sentences or [Sentence(0, 0, [])]
        self._cuts = cuts = [0, *(sentence.start for sentence in sentences[1:]), len(self.text)]
        self.passages = [Sentence(cuts[i], cuts[i + 1], s.types) for i, s in enumerate(sentences)]

    def _event(self, item: Record) -> Event:
        arguments = "; ".join(
            f"{one_line(a['role'])}: {self.words(a['start'], a['end'])}"
            for a in item.get("arguments") or ()
        )
        at = item["start"], item["end"]
        return Event(*at, self.words(*at), one_line(item.get("label") or ""), arguments)

    def words(self, start: int, end: int) -> str:
        return one_line(self.text[start:end])

    def holding(self, event: Event) -> range:
        """The numbers of the passages that an event touches."""
        first, last = (bisect_right(self._cuts, at) - 1 for at in (event.start, event.end - 1))
        return range(first, last + 1)

    def unplaced_types(self) -> list[Type]:
        """The document's types that no sentence has."""
        placed = {found.label for sentence in self.sentences for found in sentence.types}
        return [found for found in self.types if found.label not in placed]

    def context(self, *events: Event) -> str:
        """The sentences that hold these events, with … for any in between."""
        text, last = "", None
        for i in sorted({i for event in events for i in self.holding(event)}):
            text += "" if last in (None, i - 1) else " … "
            text, last = text + self.text[self._cuts[i] : self._cuts[i + 1]], i
        return one_line(text)


def _types(labels: Iterable[str] | None, scores: Record | None, at: Record | None) -> list[Type]:
    return [
        Type(one_line(label), (scores or {}).get(label), (at or {}).get(label))
        for label in dict.fromkeys(labels or ())
    ]


def reports(docs: Doc | Record | Iterable[Doc | Record]) -> Iterator[Report]:
    """One Doc or record, or many of either, as reports."""
    alone = isinstance(docs, Mapping | str) or hasattr(docs, "vocab")
    items: Any = [docs] if alone else docs
    for number, item in enumerate(items, 1):
        yield Report(item if isinstance(item, dict) else _record(item), number)


def _record(doc: Any) -> Record:
    from spacy.tokens import Doc

    from ..corpus.docs import doc_to_record

    if not isinstance(doc, Doc):
        raise TypeError(f"Expected Docs or records, not {type(doc).__name__}: pass nlp(text).")
    return doc_to_record(doc)

"""What a corpus holds, and what in it would spoil training."""

import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from .docs import with_sentences
from .formats.source import plain_name
from .records import Record, causal_links, document_labels, record_labels, sentence_labels

if TYPE_CHECKING:
    from spacy.language import Language

RARE = 10
_EXAMPLES = 3

# A record, and what to call it in a message.
Named = tuple[str, Record]


@dataclass
class Report:
    """Counts for each split ("train", and "dev" if there is one), and the findings.

    Attributes:
        totals: split → records, sentences, events and causal links.
        types: split → type → its examples: sentences where those are labelled, else whole texts.
    """

    totals: dict[str, dict[str, int]]
    types: dict[str, Counter[str]]
    warnings: list[str]

    def render(self) -> str:
        train = self.types["train"]
        labels = sorted(set().union(*self.types.values()), key=lambda k: (-train[k], k))
        rows = [["", *self.totals]]
        rows += [[k, *(f"{n[k]:,}" for n in self.totals.values())] for k in self.totals["train"]]
        if labels:
            rows += [[""], ["examples by type"]]
            rows += [[f"  {k}", *(f"{n[k]:,}" for n in self.types.values())] for k in labels]
        width = max(len(row[0]) for row in rows)
        lines = [name.ljust(width) + "".join(n.rjust(10) for n in counts) for name, *counts in rows]
        findings = [f"Warning: {warning}" for warning in self.warnings] or ["No problems found."]
        return "\n".join([*map(str.rstrip, lines), "", *findings])


def check(
    train: Sequence[Record],
    dev: Sequence[Record] = (),
    *,
    lang: str = "en",
    max_sentences: int,
    max_events: int,
) -> Report:
    """Count and inspect the data. The last two settings are the window of `causal`."""
    splits = {"train": train, "dev": dev} if dev else {"train": train}
    named = {
        split: [(_name(split, n, record), record) for n, record in enumerate(records, 1)]
        for split, records in splits.items()
    }
    everything = [pair for pairs in named.values() for pair in pairs]
    types = {split: _type_counts(records) for split, records in splits.items()}
    warnings = [
        *_label_findings(types),
        *_text_findings(named),
        *_event_findings(everything, lang, max_sentences, max_events),
    ]
    return Report({split: _totals(records) for split, records in splits.items()}, types, warnings)


def _name(split: str, number: int, record: Record) -> str:
    if record.get("id") is not None:
        return f"{split} record {record['id']!r}"
    return f"{split} record {number} ({record['text'][:30]!r})"


def _totals(records: Sequence[Record]) -> dict[str, int]:
    return {
        "records": len(records),
        "sentences": sum(len(record.get("sentences") or ()) for record in records),
        "events": sum(len(record.get("events") or ()) for record in records),
        "causal links": sum(len(causal_links(record)) for record in records),
    }


def _type_counts(records: Sequence[Record]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for record in records:
        found = Counter(label for *_, labels in sentence_labels(record) for label in set(labels))
        whole = record_labels({**record, "label_set": None})
        counts.update(dict.fromkeys(record.get("label_set") or (), 0))
        counts.update({label: found[label] or 1 for label in whole})
    return counts


def _finding(what: str, cases: Sequence[str], cure: str) -> Iterator[str]:
    if cases:
        more = f"; and {len(cases) - _EXAMPLES:,} more" if len(cases) > _EXAMPLES else ""
        yield f"{what} ({len(cases):,}): {'; '.join(cases[:_EXAMPLES])}{more}. {cure}"


def _label_findings(types: dict[str, Counter[str]]) -> Iterator[str]:
    labels = sorted(set().union(*types.values()))
    spellings = defaultdict(list)
    for label in labels:
        spellings[plain_name(label) or label].append(label)
    for same in spellings.values():
        if len(same) > 1:
            yield (
                f"The labels {' and '.join(map(repr, same))} differ only by case, spaces or "
                "punctuation, and would be learned as separate types. Spell them one way."
            )
    joined = [
        repr(label)
        for label in labels
        if len(parts := re.split("[,;|]", label)) > 1
        and any(plain_name(part) in spellings for part in parts)
    ]
    yield from _finding("Labels that look like several", joined, "In a table, put | between them.")
    train = types["train"]
    rare = [
        f"{k!r} has {train[k]}" for k in sorted(labels, key=train.__getitem__) if train[k] < RARE
    ]
    yield from _finding(
        f"Types too rare to learn, with under {RARE} training examples",
        rare,
        "Label more, or merge them into other types.",
    )


def _text_findings(named: dict[str, list[Named]]) -> Iterator[str]:
    copies: dict[str, list[tuple[str, Named]]] = defaultdict(list)
    blank, bare = [], []
    for split, pairs in named.items():
        for name, record in pairs:
            if text := " ".join(record["text"].casefold().split()):
                copies[text].append((split, (name, record)))
            else:
                blank.append(name)
            if document_labels(record) is None and record.get("events") is None:
                bare += [] if sentence_labels(record) else [name]
    conflicts, shared = [], []
    for same in (same for same in copies.values() if len(same) > 1):
        conflicts += _conflict([pair for _, pair in same])
        if same[0][0] != same[-1][0]:
            shared.append(f"{same[0][1][0]} and {same[-1][1][0]}")
    yield from _finding("Records with no text", blank, "Remove them.")
    yield from _finding("Records with no annotation", bare, "Training passes over them.")
    yield from _finding(
        "Duplicate texts whose annotations conflict", conflicts, "Keep one of each."
    )
    yield from _finding(
        "Texts in both train and dev", shared, "Dev scores will flatter the model: remove them."
    )


def _conflict(copies: list[Named]) -> list[str]:
    """The first two copies of a text that answer one question differently."""
    answers: dict[tuple[str, ...], tuple[object, str]] = {}
    labels = set().union(*(record_labels(record) for _, record in copies))
    for name, record in copies:
        given: dict[tuple[str, ...], object] = {}
        if (found := document_labels(record)) is not None:
            given = {("type", k): k in found for k in record.get("label_set") or labels}
        if record.get("events") is not None and record.get("events_cover") is None:
            words = {e.get("id"): record["text"][e["start"] : e["end"]] for e in record["events"]}
            given["events",] = {record["text"][e["start"] : e["end"]] for e in record["events"]}
            if record.get("links") is not None:
                links = causal_links(record)
                given["links",] = {(words.get(k["cause"]), words.get(k["effect"])) for k in links}
        for question, answer in given.items():
            earlier, other = answers.setdefault(question, (answer, name))
            if earlier != answer:
                return [f"{other} and {name}"]
    return []


def _event_findings(
    records: list[Named], lang: str, max_sentences: int, max_events: int
) -> Iterator[str]:
    records = [
        (name, record) for name, record in records if record.get("events") or record.get("links")
    ]
    if not records:
        return
    from ..languages import blank

    nlp = blank(lang)
    nlp.max_length = max(nlp.max_length, *(len(record["text"]) for _, record in records))
    misfits, doubled, loose, far = [], [], [], []
    for name, record in records:
        text, events = record["text"], record.get("events") or []
        misfits += [f"{words!r} in {name}" for words in _misfits(record, nlp)]
        triggers = Counter((event["start"], event["end"]) for event in events)
        doubled += [f"{text[a:b]!r} in {name}" for (a, b), n in triggers.items() if n > 1]
        if not record.get("links"):
            continue
        order = {at: n for n, at in enumerate(sorted(triggers))}
        places = {event.get("id"): (event["start"], event["end"]) for event in events}
        starts = [sentence["start"] for sentence in with_sentences(record, nlp)["sentences"]]
        for link in causal_links(record):
            case = f"{link['cause']} → {link['effect']} in {name}"
            cause, effect = places.get(link["cause"]), places.get(link["effect"])
            if cause is None or effect is None or cause == effect:
                loose.append(case)
            elif (
                abs(bisect_right(starts, cause[0]) - bisect_right(starts, effect[0]))
                > max_sentences
                or abs(order[cause] - order[effect]) > max_events
            ):
                far.append(case)
    yield from _finding(
        "Triggers that don't fit the tokens",
        misfits,
        f"They are widened to whole tokens. Check their offsets, and that --lang {lang} is right.",
    )
    yield from _finding("Triggers with several events", doubled, "Each is one event to `causal`.")
    yield from _finding("Links to no event, or within one trigger", loose, "They aren't learned.")
    yield from _finding(
        f"Links more than {max_sentences} sentences or {max_events} events apart",
        far,
        "`causal` can't find them unless its window is widened.",
    )


def _misfits(record: Record, nlp: "Language") -> Iterator[str]:
    doc = nlp.make_doc(record["text"])
    for event in record.get("events") or ():
        if doc.char_span(event["start"], event["end"]) is None:
            yield record["text"][event["start"] : event["end"]]

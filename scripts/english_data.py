"""Training records for the English pipeline, from corpora that mark events in different ways.

A parser (at training time only) brings them to one scheme: every main verb is an event, and a link
joins the head words of its cause and its effect.
"""

import random
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc, Span, Token
from spacy.util import minibatch

from spacy_events.corpus.records import Record

UNTYPED = "(none)"
"""The class of events that have none of MAVEN's types. The saved pipeline leaves them blank."""

_MARK = re.compile(r"\[([^\] ]+)(?: (\d+))?\]|\{([^}]+)\}")
_NOT_EVENTS = {"be", "have", "include", "accord", "follow", "base", "seem", "name", "locate"}
_CONNECTIVE = re.compile(
    r"\b(because|so|due|owing|thanks|therefore|consequently|hence|thus|result|why|since)\b", re.I
)
_LEAST_ODDS = 0.25
_LIGHT_VERBS = {"be", "have", "become", "remain", "get"}


def read_written(path: Path) -> Iterator[Record]:
    """Records from the inline markup that corpus/written/README.md describes."""
    for line in path.read_text("utf-8").splitlines():
        marked, _, links = line.partition(" ## ")
        text, at, events, numbered = "", 0, [], {}
        for mark in _MARK.finditer(marked):
            text += marked[at : mark.start()]
            word, at = mark[1] or mark[3], mark.end()
            numbered[mark[2]] = len(events)
            events.append({"id": len(events), "start": len(text), "end": len(text) + len(word)})
            events[-1]["signal"] = bool(mark[3])
            text += word
        pairs = [link.split(">") for link in links.split()]
        yield {
            "text": text + marked[at:],
            "events": events,
            "links": [{"cause": numbered[a], "effect": numbered[b]} for a, b in pairs],
        }


def unlike(records: Iterable[Record], held_out: Iterable[Record]) -> Iterator[Record]:
    """The records that share less than half of their words with each of the held-out ones."""

    def words(record: Record) -> set[str]:
        return set(re.findall(r"\w+", record["text"].lower()))

    others = list(map(words, held_out))
    for record in records:
        own = words(record)
        if all(2 * len(own & other) < len(own | other) for other in others):
            yield record


def _is_main_verb(token: Token) -> bool:
    return token.pos_ == "VERB" and token.lemma_ not in _NOT_EVENTS and token.dep_ != "amod"


def _event(token: Token, **more: object) -> Record:
    return {"id": token.idx, "start": token.idx, "end": token.idx + len(token), **more}


def _span(doc: Doc, item: Record) -> Span:
    return doc.char_span(item["start"], item["end"], alignment_mode="expand")  # type: ignore[return-value]


def event_words(records: Iterable[Record]) -> set[str]:
    """The words that some records mark as events at least a third of the times they use them."""
    marked: Counter[str] = Counter()
    used: Counter[str] = Counter()
    for record in records:
        text = record["text"].lower()
        marked.update(text[event["start"] : event["end"]] for event in record["events"])
        used.update(re.findall(r"[\w-]+", text))
    return {word for word, n in marked.items() if 3 * n >= used[word]}


def with_all_verbs(record: Record, doc: Doc, doubtful: set[str], **label: str) -> Record:
    """Add the main verbs that a record leaves out, and say nothing of its `doubtful` words."""
    taken = {token.i for event in record["events"] for token in _span(doc, event)}
    verbs = [token for token in doc if _is_main_verb(token) and token.i not in taken]
    taken.update(token.i for token in verbs)
    unknown = [t for t in doc if t.lower_ in doubtful and t.i not in taken]
    edges = [0, *(at for t in unknown for at in (t.idx, t.idx + len(t))), len(doc.text)]
    return {
        "text": record["text"],
        "events": [*record["events"], *(_event(token, **label) for token in verbs)],
        "events_cover": [[s, e] for s, e in zip(edges[::2], edges[1::2], strict=True) if s < e],
    }


def _head(clause: Span, nouns: set[str]) -> Token | None:
    """The word that names a clause's event: the verb or event noun nearest its root."""
    ranked = sorted(clause, key=lambda token: len(list(token.ancestors)))
    for test in (
        lambda t: (_is_main_verb(t) or t.lower_ in nouns) and t.lemma_ not in _LIGHT_VERBS,
        lambda t: t.pos_ in ("NOUN", "ADJ", "VERB"),
    ):
        if found := next(filter(test, ranked), None):
            return found
    return None


def on_head_words(record: Record, doc: Doc, nouns: set[str]) -> Record:
    """A record whose events are clauses, with each one's head word in its place."""
    heads = {event["id"]: _head(_span(doc, event), nouns) for event in record["events"]}
    ends = [(heads[link["cause"]], heads[link["effect"]]) for link in record["links"]]
    pairs = {(a.idx, b.idx): (a, b) for a, b in ends if a and b and a != b}
    tokens = sorted({token for pair in pairs.values() for token in pair})
    return {
        "text": record["text"],
        "events": [_event(token) for token in tokens],
        "links": [{"cause": cause, "effect": effect} for cause, effect in pairs],
    }


def with_found_events(record: Record, doc: Doc) -> Record:
    """Add the events that a finder sees beside the record's own. They have no links."""
    extra = [
        {"id": f"found{span.start}", "start": span.start_char, "end": span.end_char}
        for span in doc.spans["events"]
        if all(e["end"] <= span.start_char or span.end_char <= e["start"] for e in record["events"])
    ]
    return {**record, "events": record["events"] + extra}


def _word(record: Record, event: Record) -> str:
    return record["text"][event["start"] : event["end"]].lower()


def signal_words(records: Iterable[Record]) -> set[str]:
    """The words that, as events, mostly just say "caused"."""
    votes: Counter[str] = Counter()
    for record in records:
        for event in record["events"]:
            if "signal" in event:
                votes[_word(record, event)] += 1 if event["signal"] else -1
    return {word for word, n in votes.items() if n > 1}


def without_signal_ends(record: Record, signals: set[str]) -> Record:
    """Drop the links that a clause's head word has put on a causal verb."""
    ends = {e["id"] for e in record["events"] if "signal" in e or _word(record, e) not in signals}
    links = [link for link in record["links"] if {link["cause"], link["effect"]} <= ends]
    return {**record, "links": links}


def with_a_miss(record: Record, rng: random.Random) -> Record:
    """The record as if the finder had missed one end of a link: no other word takes its place."""
    missed = rng.choice(record["links"])[rng.choice(("cause", "effect"))]
    return {
        **record,
        "events": [event for event in record["events"] if event["id"] != missed],
        "links": [link for link in record["links"] if missed not in link.values()],
    }


def with_types(records: Sequence[Record], nlp: Language) -> Iterator[Record]:
    """Give each untyped event the type that THEED sees in its word, or else the blank one."""
    theed: Any = nlp.get_pipe("theed")
    for batch in minibatch(records, 100):
        words, _, _, odds = theed.predict(nlp.pipe((r["text"] for r in batch), disable=["theed"]))
        for i, record in enumerate(batch):
            ranges = words.align(i, [(e["start"], e["end"]) for e in record["events"]])
            best = [odds[start:end].max(0) for start, end in ranges]
            labels = [theed.labels[b.argmax()] if b.max() > _LEAST_ODDS else UNTYPED for b in best]
            events = zip(record["events"], labels, strict=True)
            yield {**record, "events": [{"label": label, **event} for event, label in events]}


def swapped(
    records: Sequence[Record], parser: Language, words: dict[str, list[str]], rng: random.Random
) -> list[list[Record]]:
    """Copies with other event words of the same form, where the wording alone decides the links."""
    chosen = [
        record
        for record in records
        if len(record["events"]) < 8
        and (
            not record["links"]
            or _CONNECTIVE.search(record["text"])
            or any(event["signal"] for event in record["events"])
        )
    ]
    docs = list(parser.pipe(record["text"] for record in chosen))
    return [[_swap(r, doc, words, rng) for r, doc in zip(chosen, docs, strict=True)] for _ in "ab"]


def words_by_tag(records: Iterable[Record], docs: Iterable[Doc]) -> dict[str, list[str]]:
    found = defaultdict(set)
    for record, doc in zip(records, docs, strict=True):
        for event in record["events"]:
            token = _span(doc, event).root
            if token.is_alpha and not event.get("signal") and event.get("label") != "Causation":
                found[token.tag_].add(token.lower_)
    return {tag: sorted(words) for tag, words in found.items()}


def _swap(record: Record, doc: Doc, words: dict[str, list[str]], rng: random.Random) -> Record:
    text, at, events = "", 0, []
    for event in record["events"]:
        word = record["text"][event["start"] : event["end"]]
        options = words.get(_span(doc, event).root.tag_)
        if options and not event["signal"] and rng.random() < 0.75:
            word = rng.choice(options).capitalize() if word.istitle() else rng.choice(options)
        text += record["text"][at : event["start"]]
        events.append({**event, "start": len(text), "end": len(text) + len(word)})
        text, at = text + word, event["end"]
    return {**record, "text": text + record["text"][at:], "events": events}


def joined(records: Sequence[Record], rng: random.Random) -> Iterator[Record]:
    """The records in random runs, as one text each: neighbouring sentences need not be linked."""
    left = rng.sample(records, len(records))
    while left:
        whole: Record = {"text": "", "events": [], "links": []}
        for n in range(min(rng.choice((1, 1, 1, 1, 1, 2, 3, 5, 12)), len(left))):
            record = left.pop()
            shift = len(whole["text"]) + bool(n)
            whole["text"] += " " * bool(n) + record["text"]
            whole["events"] += [
                {"id": f"{n}.{e['id']}", "start": e["start"] + shift, "end": e["end"] + shift}
                for e in record["events"]
            ]
            whole["links"] += [
                {end: f"{n}.{link[end]}" for end in ("cause", "effect")} for link in record["links"]
            ]
        yield whole

"""The one way from a record to a Doc and back.

The Doc's annotations are what counts. The record that it came from rides along in `user_data`, and
gives back what a Doc has no place for: ids, unknown keys and links that are not causal.
"""

import json
from collections.abc import Iterable, Iterator
from itertools import count, pairwise
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc, Span
from spacy.util import filter_spans

from .. import annotations
from ..annotations import EVENTS, Place
from ..sentences import split_sentences
from ..tokens import set_sentence_starts
from .records import Record, causal_links, document_labels, sentence_labels

Offsets = tuple[int, int]


def record_to_doc(record: Record, nlp: Language) -> Doc:
    """A Doc with all of a record's annotations."""
    doc = tokenize(record, nlp)
    text = record["text"]
    labels = document_labels(record)
    if labels is not None:
        doc.cats = dict.fromkeys(record.get("label_set") or (), 0.0)
        doc.cats.update({label: _score(record, label) for label in labels})
    add_sentences(doc, record)
    sentences = {_offsets(sentence): sentence for sentence in record.get("sentences") or ()}
    for start, end, labels in sentence_labels(record):
        sentence = sentences[start, end]
        evidence = {k: _place(text, *at) for k, at in (sentence.get("evidence") or {}).items()}
        types = [(k, _score(sentence, k), evidence.get(k)) for k in dict.fromkeys(labels)]
        annotations.store_types(doc, *_stripped(text, start, end), types)
    _add_entities(doc, record)
    add_events(doc, record)
    if record.get("links") is not None:
        ends = {
            event.get("id"): (_place(text, *_offsets(event)), event.get("label") or "")
            for event in record.get("events") or ()
        }
        links = [
            (ends[link["cause"]], ends[link["effect"]], *_score_and_direction(link))
            for link in causal_links(record)
        ]
        annotations.store_links(doc, links)
    attach_record(doc, record)
    return doc


def attach_record(doc: Doc, record: Record) -> None:
    annotations.store_source(doc, json.dumps({**record, "text": None}))


def with_sentences(record: Record, nlp: Language) -> Record:
    """The record with the sentences that our splitter finds, if it has none of its own."""
    if record.get("sentences"):
        return record
    found = _sentence_offsets(split_sentences(nlp.make_doc(record["text"])))
    return {**record, "sentences": [{"start": start, "end": end} for start, end in found]}


def _sentence_offsets(doc: Doc) -> list[Offsets]:
    spans = map(annotations.without_spaces, doc.sents)
    return [(span.start_char, span.end_char) for span in spans if not span[0].is_space]


def add_sentences(doc: Doc, record: Record) -> None:
    """Give a Doc the record's sentences, if it has any."""
    if record.get("sentences"):
        spans = [_span(doc, *_offsets(sentence)) for sentence in record["sentences"]]
        # Text between two sentences is a sentence of its own, unless it is only white space.
        starts = [span.start for span in spans[1:]]
        starts += [spans[0].start] if doc[: spans[0].start].text.strip() else []
        for span, following in zip(spans, [*starts[: len(spans) - 1], len(doc)], strict=True):
            starts += [span.end] if doc[span.end : following].text.strip() else []
        set_sentence_starts(doc, starts)


def _add_entities(doc: Doc, record: Record) -> None:
    """Give a Doc the record's entities; of two that overlap, the longer."""
    if record.get("entities") is not None:
        spans = [_span(doc, *_offsets(e), e.get("label") or "ENTITY") for e in record["entities"]]
        doc.set_ents(filter_spans(spans))


def add_events(doc: Doc, record: Record, key: str = EVENTS) -> None:
    """Give a Doc the record's events, widened to whole tokens."""
    if record.get("events") is None:
        return
    text = record["text"]
    doc.spans[key] = spans = [
        _span(doc, *_offsets(event), event.get("label") or "") for event in record["events"]
    ]
    arguments: dict[Place, dict[tuple[str, Place], None]] = {}
    for span, event in zip(spans, record["events"], strict=True):
        trigger = _place(text, span.start_char, span.end_char)
        for argument in event.get("arguments") or ():
            row = argument["role"], _place(text, *_offsets(argument))
            arguments.setdefault(trigger, {})[row] = None
        if event.get("extent"):
            annotations.store_extent(doc, trigger, _place(text, *event["extent"]))
    for trigger, rows in arguments.items():
        annotations.store_arguments(doc, trigger, rows)


def tokenize(record: Record, nlp: Language) -> Doc:
    """The record's tokens, or else the pipeline's, cut wherever an annotation starts or ends."""
    text = record["text"]
    starts = {start for start, _ in _annotated_offsets(record)}
    ends = {end for _, end in _annotated_offsets(record)}
    cuts = starts | ends
    if record.get("tokens"):
        tokens = [tuple(token) for token in record["tokens"]]
    else:
        doc = nlp.make_doc(text)
        if not cuts:
            return doc
        tokens = [(token.idx, token.idx + len(token)) for token in doc]
        if starts <= {start for start, _ in tokens} and ends <= {end for _, end in tokens}:
            return doc
    words: list[str] = []
    spaces: list[bool] = []
    for start, end in pairwise(sorted({0, len(text), *cuts, *(at for t in tokens for at in t)})):
        is_gap = text[start:end] == " " and start not in starts and end not in ends
        if is_gap and words and not spaces[-1]:
            spaces[-1] = True
        else:
            words.append(text[start:end])
            spaces.append(False)
    return Doc(nlp.vocab, words=words, spaces=spaces)


def _annotated_offsets(record: Record) -> Iterator[Offsets]:
    for sentence in record.get("sentences") or ():
        yield _offsets(sentence)
        yield from map(tuple, (sentence.get("evidence") or {}).values())  # type: ignore[misc]
    for event in record.get("events") or ():
        yield _offsets(event)
        yield from map(_offsets, event.get("arguments") or ())
    yield from map(_offsets, record.get("entities") or ())


def _offsets(item: Record) -> Offsets:
    return item["start"], item["end"]


def _stripped(text: str, start: int, end: int) -> Offsets:
    piece = text[start:end]
    if piece.isspace():
        return start, end
    return end - len(piece.lstrip()), start + len(piece.rstrip())


def _place(text: str, start: int, end: int) -> Place:
    return start, end, text[start:end]


def _span(doc: Doc, start: int, end: int, label: str = "") -> Span:
    span = doc.char_span(start, end, label=label, alignment_mode="expand")
    if span is None or not len(span):  # only the space after a token
        return _span(doc, start - 1, end, label)
    return span


def _score(owner: Record, label: str) -> float:
    return float((owner.get("scores") or {}).get(label, 1.0))


def _score_and_direction(link: Record) -> tuple[float, bool]:
    score = link.get("score")
    return 1.0 if score is None else float(score), link.get("directed") is not False


def doc_to_record(doc: Doc) -> Record:
    """A Doc's annotations as a record, whether a model, a person's code or a record set them."""
    source = json.loads(annotations.stored_source(doc) or "{}")
    record = {**source, "text": doc.text}
    predicted = list(annotations.predicted_keys(doc))
    _write_events(record, doc)
    _write_links(record, doc, scored="links" in predicted)
    _write_types(record, doc, from_record=bool(source), scored="labels" in predicted)
    if "labels" in predicted:
        predicted.insert(predicted.index("labels") + 1, "sentences")
    if predicted:
        record["predicted"] = list(dict.fromkeys([*(source.get("predicted") or ()), *predicted]))
    return record


def _write_events(record: Record, doc: Doc) -> None:
    if EVENTS not in doc.spans and not annotations.has_links(doc):
        return
    spans = list(doc.spans.get(EVENTS, ()))
    known: dict[tuple[int, int, str], list[Record]] = {}
    for event in record.get("events") or ():
        known.setdefault((*_offsets(event), event.get("label") or ""), []).append(event)
    given = _arguments_by_trigger(record.get("events") or ())
    events = []
    for span in spans:
        at = span.start_char, span.end_char
        arguments = [(a.role, a.span.start_char, a.span.end_char) for a in span._.event_arguments]
        earlier = known.get((*at, span.label_))
        event = dict(earlier.pop(0)) if earlier else _new_event(span)
        if set(arguments) != given.get(at, set()) or (arguments and "id" not in event):
            event["arguments"] = [{"role": r, "start": s, "end": e} for r, s, e in arguments]
        events.append(event)
    if EVENTS in doc.spans:
        record["events"] = events


def _arguments_by_trigger(events: Iterable[Record]) -> dict[Offsets, set[tuple[str, int, int]]]:
    arguments: dict[Offsets, set[tuple[str, int, int]]] = {}
    for event in events:
        rows = arguments.setdefault(_offsets(event), set())
        rows.update((a["role"], *_offsets(a)) for a in event.get("arguments") or ())
    return arguments


def _new_event(span: Span) -> Record:
    label = {"label": span.label_} if span.label_ else {}
    return {"id": None, "start": span.start_char, "end": span.end_char, **label}


def _write_links(record: Record, doc: Doc, *, scored: bool) -> None:
    links = doc._.causal_links
    events = record.get("events") or []
    by_offsets = {_offsets(event): event for event in reversed(events)}
    for span in (end for link in links for end in link[:2]):
        if (span.start_char, span.end_char) not in by_offsets:
            by_offsets[span.start_char, span.end_char] = event = _new_event(span)
            events.append(event)
            if record.get("events") is None:
                record["events"], record["events_cover"] = events, []
    places = {event["id"]: _offsets(event) for event in events if event.get("id") is not None}
    free = (name for name in (f"e{n}" for n in count(1)) if name not in places)
    for event in events:
        if event.get("id", "") is None:
            event["id"] = next(free)
    if not annotations.has_links(doc):
        return
    live = {
        ((c.start_char, c.end_char), (e.start_char, e.end_char)): (score, directed)
        for c, e, score, directed in links
    }
    causal = set(map(id, causal_links(record)))
    written, seen = [], set()
    for link in () if scored else record.get("links") or ():
        ends: Any = places.get(link["cause"]), places.get(link["effect"])
        if None not in ends and (id(link) not in causal or ends in live or ends[0] == ends[1]):
            written.append(link)
            seen.update([ends] if id(link) in causal else [])
    for ends, (score, directed) in live.items():
        if ends not in seen:
            cause, effect = (by_offsets[end].setdefault("id", next(free)) for end in ends)
            link = {"cause": cause, "effect": effect}
            link |= {"score": round(score, 4)} if scored or score != 1.0 else {}
            written.append(link if directed else {**link, "directed": False})
    record["links"] = written


def _write_types(record: Record, doc: Doc, *, from_record: bool, scored: bool) -> None:
    types = annotations.stored_types(doc)
    text = record["text"]
    before = {_stripped(text, s, e): set(labels) for s, e, labels in sentence_labels(record)}
    sentences = {_stripped(text, *_offsets(s)): s for s in record.get("sentences") or ()}
    if scored or not sentences:
        own = sorted(types)
        if not (from_record or scored) and len(doc) > 1 and doc.has_annotation("SENT_START"):
            own = _sentence_offsets(doc)
        if own or scored:
            sentences = {at: sentences.get(at, {"start": at[0], "end": at[1]}) for at in own}
            record["sentences"] = list(sentences.values())
    for at, found in types.items():
        if at in sentences and (scored or {t.label for t in found} != before.get(at)):
            sentences[at]["labels"] = [t.label for t in found]
            if scored:
                sentences[at]["scores"] = {t.label: round(t.score, 4) for t in found}
            if evidence := {t.label: t.evidence for t in found if t.evidence is not None}:
                sentences[at]["evidence"] = {
                    label: [span.start_char, span.end_char] for label, span in evidence.items()
                }
    if scored:
        ranked = sorted((t for found in types.values() for t in found), key=lambda t: -t.score)
        record["labels"] = list(dict.fromkeys(t.label for t in ranked))
        record["scores"] = {k: round(doc.cats.get(k, 1.0), 4) for k in record["labels"]}
    elif doc.cats:
        given = document_labels(record) if from_record else None
        labels = [
            k for k, score in doc.cats.items() if score >= 0.5 or 0 < score == _score(record, k)
        ]
        if given is None or set(labels) != set(given):
            record["labels"], record["label_set"] = labels, list(doc.cats)

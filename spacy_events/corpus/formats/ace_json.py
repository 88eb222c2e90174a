"""The two layouts in which ACE 2005 and its like are passed around, one sentence an object."""

from itertools import pairwise

from ..records import Record
from .spans import TokenText, numbered


def from_oneie(item: Record) -> Record:
    """OneIE's layout, which TextEE and GENEVA follow. Arguments name entities by id."""
    text = TokenText([item["tokens"]])
    entities = {entity["id"]: entity for entity in item.get("entity_mentions") or ()}
    events = [
        _event(text, event, [{**entities.get(a.get("entity_id"), {}), **a} for a in arguments])
        for event in item["event_mentions"]
        for arguments in [event.get("arguments") or ()]
    ]
    record = {"id": item.get("wnd_id") or item.get("sent_id"), "doc_id": item.get("doc_id")}
    record |= {**text.record(), "events": numbered(events)}
    if starts := item.get("sentence_starts"):
        bounds = sorted({0, *starts, len(item["tokens"])})
        record["sentences"] = [text.span(start, end) for start, end in pairwise(bounds)]
    if typed := [entity for entity in entities.values() if entity.get("entity_type")]:
        record["entities"] = [{**_span(text, e), "label": e["entity_type"]} for e in typed]
    return record


def from_golden(item: Record) -> Record:
    """The layout with `golden-event-mentions`. An entity is its head, with its main type."""
    text = TokenText([item["words"]])
    events = [_event(text, e, e.get("arguments") or []) for e in item["golden-event-mentions"]]
    entities = [
        {**_span(text, entity.get("head") or entity), "label": entity["entity-type"].split(":")[0]}
        for entity in item.get("golden-entity-mentions") or ()
    ]
    return {**text.record(), "events": numbered(events), "entities": entities}


def _event(text: TokenText, event: Record, arguments: list[Record]) -> Record:
    return {
        **_span(text, event["trigger"]),
        "label": event["event_type"],
        "arguments": [{"role": a["role"], **_span(text, a)} for a in arguments],
    }


def _span(text: TokenText, mention: Record) -> Record:
    return text.span(mention["start"], mention["end"])

"""MAVEN: the official files, MAVEN-ERE, and the subset that is published sentence by sentence."""

from itertools import product

from ..records import Record
from .spans import TokenText, in_text_order, numbered, usable_links


def from_subset(item: Record) -> Record:
    text = TokenText([item["tokens"]])
    events = [
        {**text.span(event["start"], event["end"]), "label": event["event_type"]}
        for event in item["events"]
    ]
    return {**text.record(), "events": numbered(events)}


def from_maven(item: Record) -> Record:
    return _document(item, TokenText([sentence["tokens"] for sentence in item["content"]]))


def from_ere(item: Record) -> Record:
    """Links join events, so every mention of the cause is linked to every mention of the effect."""
    text = TokenText(item["tokens"])
    record = _document(item, text)
    if "event_mentions" in item:  # the test file gives events, with decoys among them
        events = [_mention(mention, text) for mention in item["event_mentions"]]
        record |= {"events": in_text_order(events), "events_cover": []}
    elif "causal_relations" in item:
        mentions = {event["id"]: [m["id"] for m in event["mention"]] for event in item["events"]}
        links = (
            {"cause": cause, "effect": effect}
            for pairs in item["causal_relations"].values()
            for first, second in pairs
            for cause, effect in product(mentions[first], mentions[second])
        )
        record["links"] = usable_links(links, record["events"], item["id"])
    return record


def _document(item: Record, text: TokenText) -> Record:
    record = {"id": item["id"], "title": item.get("title"), **text.record()}
    if "events" in item:
        record["events"] = in_text_order(
            {**_mention(mention, text), "label": event["type"], "coref": event["id"]}
            for event in item["events"]
            for mention in event["mention"]
        )
    return record


def _mention(mention: Record, text: TokenText) -> Record:
    start, end = mention["offset"]
    return {"id": mention["id"], **text.span(start, end, mention["sent_id"])}

"""MAVEN: the official files, MAVEN-ERE, and the subset that is published sentence by sentence."""

from ..records import Record
from .spans import TokenText, numbered


def from_subset(item: Record) -> Record:
    text = TokenText([item["tokens"]])
    events = [
        {**text.span(event["start"], event["end"]), "label": event["event_type"]}
        for event in item["events"]
    ]
    return {**text.record(), "events": numbered(events)}

"""The Chinese Emergency Corpus: one XML file for each report, with its annotations inline."""

import re
from collections.abc import Iterator
from itertools import product
from xml.etree.ElementTree import Element

from ...errors import InputError
from ..records import Record
from .source import Entry, Source, logger, readable
from .spans import in_text_order, usable_links
from .xml_files import parse_xml

TYPES = ("action", "emergency", "movement", "operation", "perception", "stateChange", "statement")

_TYPES = {name.lower(): name for name in TYPES}
_ROLES = {"participant": "subject", "object": "object"} | {
    tag: tag for tag in ("time", "location", "means")
}
# A relation's label, and the attributes that hold its two ends.
_RELATIONS = {
    "causal": ("cause_eid", "effect_eid"),
    "follow": ("bevent_eid", "aevent_eid"),
    "accompany": ("accompanya_eid", "accompanyb_eid"),
    "concurrency": ("concurrencya_eid", "concurrencyb_eid"),
    "composite": ("fevent_eid", "sevent_eids"),
}

Offsets = dict[Element, Record]


def read(source: Source) -> Iterator[Entry]:
    yield Entry(None, lambda: _record(source))


def _record(source: Source) -> Record:
    root = parse_xml(source)
    for element in root.iter():
        element.tag = element.tag.lower()
        element.attrib = {key.lower(): value.strip() for key, value in element.items()}
    content = root.find("content")
    if content is None:
        raise InputError("a CEC file needs a <Content> element, and this has none")
    offsets: Offsets = {}
    text = _flatten(content, "", offsets)
    events = _events(content, offsets, source.name)
    sentences = [offsets[element] for element in content.iter("sentence") if element in offsets]
    for sentence in sentences:
        inside = [e for e in events if sentence["start"] <= e["start"] < sentence["end"]]
        sentence["labels"] = [event["label"] for event in inside if "label" in event]
    return {
        "id": readable(source.path.stem),
        "text": text,
        "label_set": list(TYPES),
        "sentences": sentences,
        "events": events,
        "links": usable_links(_links(root), events, source.name),
    }


def _flatten(element: Element, text: str, offsets: Offsets) -> str:
    """Add an element's words to `text`, and note where each element that has words lies."""
    start = len(text)
    text += (element.text or "").strip()
    for child in element:
        text = _flatten(child, text, offsets) + (child.tail or "").strip()
    if len(text) > start:
        offsets[element] = {"start": start, "end": len(text)}
    return text


def _events(content: Element, offsets: Offsets, name: str) -> list[Record]:
    events, ids = [], set()
    for element in content.iter("event"):
        eid, trigger = element.attrib["eid"], element.find("denoter")
        while eid in ids:  # a link to a repeated id means its first use
            eid += "+"
        ids.add(eid)
        if trigger is None or trigger not in offsets:
            logger.warning(f"{name}: left out the event {eid}, which has no trigger.")
            continue
        label = _TYPES.get(trigger.get("type", "").lower())
        arguments = [
            {"role": role, **offsets[child]}
            for child in element
            if child in offsets
            for role in _roles(child)
        ]
        events.append(
            {"id": eid, **offsets[trigger]}
            | ({"label": label} if label else {})
            | {"extent": list(offsets[element].values()), "arguments": arguments}
        )
    return in_text_order(events)


def _roles(element: Element) -> list[str]:
    if element.tag not in _ROLES:
        return []
    marked = [role for key, role in (("sid", "subject"), ("oid", "object")) if element.get(key)]
    return marked or [_ROLES[element.tag]]


def _links(root: Element) -> Iterator[Record]:
    for relation in root.iter("erelation"):
        for label, (first, second) in _RELATIONS.items():
            ends = _ids(relation.get(first, "")), _ids(relation.get(second, ""))
            for cause, effect in product(*ends):
                link = {"cause": cause, "effect": effect}
                yield link if label == "causal" else {**link, "label": label}


def _ids(value: str) -> Iterator[str]:
    """The ids in "e1", "e1,e4" or "e2-e6"."""
    for part in re.findall(r"[^,\s]+", value):
        if ends := re.fullmatch(r"e(\d{1,4})-e?(\d{1,4})", part):
            yield from (f"e{n}" for n in range(int(ends[1]), int(ends[2]) + 1))
        else:
            yield part

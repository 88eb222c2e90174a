"""EventStoryLine: tokens and events in CAT's XML, and links in a table for each document."""

from collections.abc import Iterator
from itertools import groupby

from ...errors import InputError
from ..records import Record
from .source import Entry, Source, readable
from .spans import TokenText, in_text_order, usable_links
from .xml_files import parse_xml


def read(source: Source) -> Iterator[Entry]:
    yield Entry(None, lambda: _record(source))


def _record(source: Source) -> Record:
    root = parse_xml(source)
    tokens = root.findall("token")
    sentences = groupby(tokens, lambda token: token.attrib["sentence"])
    text = TokenText([[token.text or "" for token in words] for _, words in sentences])
    offsets = (at for sentence in text.sentences for at in sentence)
    places = {token.attrib["t_id"]: at for token, at in zip(tokens, offsets, strict=True)}
    events = in_text_order(
        {"id": "_".join(ids), "start": places[ids[0]][0], "end": places[ids[-1]][1]}
        for mark in root.iterfind("Markables/*")
        if mark.tag.startswith(("ACTION_", "NEG_ACTION_"))
        if (ids := [anchor.attrib["t_id"] for anchor in mark.iter("token_anchor")])
    )
    name = source.path.name.split(".")[0]
    record = {"id": readable(name), "topic": int(name.split("_")[0]), **text.record()}
    # Only some sentences were annotated, and the files show which only by having events there.
    cover = [
        [sentence["start"], sentence["end"]]
        for sentence in record["sentences"]
        if any(sentence["start"] <= event["start"] < sentence["end"] for event in events)
    ]
    links = usable_links(_links(source, name), events, source.name)
    return {**record, "events": events, "events_cover": cover, "links": links}


def _links(source: Source, name: str) -> Iterator[Record]:
    topic = source.path.resolve().parent
    version = topic.parent
    tables = version.parent.parent / "evaluation_format/full_corpus" / version.name
    table = tables / "event_mentions_extended" / topic.name / f"{name}.tab"
    if not table.parent.is_dir():
        raise InputError(f"its links belong in {table.parent}. Keep the corpus's own folders")
    if not table.exists():  # a document without links has no table
        return
    for first, second, kind in filter(None, map(str.split, source.beside(table).lines())):
        cause, effect = (second, first) if kind == "FALLING_ACTION" else (first, second)
        link = {"cause": cause, "effect": effect}
        yield link if kind in ("PRECONDITION", "FALLING_ACTION") else {**link, "directed": False}

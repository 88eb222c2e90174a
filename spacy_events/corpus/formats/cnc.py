"""The Causal News Corpus: a sentence a row, copied with tags for each cause and effect in it."""

import ast
import re
from collections.abc import Iterator
from functools import partial

from ...errors import InputError
from ..records import Record
from .rows import Row, Table, csv_table
from .source import Entry, Source, plain_name
from .spans import numbered, usable_links

COLUMN = "causal_text_w_pairs"

_TAG = re.compile(r"<(/?)(ARG[01]|SIG\d)>")


def read(source: Source) -> Iterator[Entry]:
    table = csv_table(source)
    for row in table.rows():
        yield Entry(row.place, partial(_record, table, row, f"{source.name}, {row.place}"))


def _record(table: Table, row: Row, place: str) -> Record:
    item = dict(zip(map(plain_name, table.names), table.cells(row), strict=True))
    text = item["text"]
    try:
        copies = [_spans(copy, text) for copy in ast.literal_eval(item[plain_name(COLUMN)])]
    except SyntaxError:
        raise InputError(f"{COLUMN} must be a list of quoted sentences") from None
    clauses = {spans[tag] for spans in copies for tag in ("ARG0", "ARG1")}
    events = numbered({"start": start, "end": end} for start, end in clauses)
    ids = {(event["start"], event["end"]): event["id"] for event in events}
    links = ({"cause": ids[spans["ARG0"]], "effect": ids[spans["ARG1"]]} for spans in copies)
    signals = {at for spans in copies for tag, at in spans.items() if tag.startswith("SIG")}
    return {
        "id": item["index"],
        "doc_id": item["docid"],
        "text": text,
        "sentences": [{"start": 0, "end": len(text)}],
        "events": events,
        "links": usable_links(links, events, place),
        "signals": [list(at) for at in sorted(signals)],
    }


def _spans(tagged: str, text: str) -> dict[str, tuple[int, int]]:
    bare = _TAG.sub("", tagged)
    if bare.strip() != text:
        raise InputError(f"a sentence in {COLUMN} differs from the text column")
    starts: dict[str, int] = {}
    spans, skipped = {}, len(bare) - len(bare.lstrip())
    for tag in _TAG.finditer(tagged):
        at = min(max(tag.start() - skipped, 0), len(text))
        skipped += len(tag[0])
        if tag[1]:
            spans[tag[2]] = starts[tag[2]], at
        else:
            starts[tag[2]] = at
    return spans

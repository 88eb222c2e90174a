"""Which reader a file needs: the one that --from names, or the one that its shape points to."""

import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from ...errors import InputError
from ..records import Record
from . import (
    ace,
    ace_json,
    brat,
    cec,
    cnc,
    docbin,
    eventstoryline,
    label_studio,
    maven,
    own,
    prodigy,
    table,
)
from .json_items import first_object, json_reader
from .source import Entry, Reader, Source, StandardInput, plain_name


class Format(NamedTuple):
    read: Reader
    endings: tuple[str, ...]


_JSON = (".jsonl", ".json", ".ndjson")
_TABLE = (".csv", ".tsv")
_XML = (".xml",)

FORMATS = {
    "jsonl": Format(own.read_jsonl, _JSON),
    "spacy": Format(docbin.read, (".spacy",)),
    "csv": Format(table.read_csv, _TABLE),
    "tsv": Format(table.read_csv, _TABLE),
    "excel": Format(table.read_excel, (".xlsx", ".xlsm")),
    "text": Format(own.read_text, (".txt",)),
    "lines": Format(own.read_lines, (".txt",)),
    "brat": Format(brat.read, (".ann",)),
    "label-studio": Format(label_studio.read, _JSON),
    "prodigy": Format(prodigy.read, _JSON),
    "ace2005": Format(ace.read, (ace.ENDING,)),
    "oneie": Format(json_reader(ace_json.from_oneie), _JSON),
    "golden-event-mentions": Format(json_reader(ace_json.from_golden), _JSON),
    "maven": Format(json_reader(maven.from_maven), _JSON),
    "maven-ere": Format(json_reader(maven.from_ere), _JSON),
    "maven-subset": Format(json_reader(maven.from_subset), _JSON),
    "cec": Format(cec.read, _XML),
    "eventstoryline": Format(eventstoryline.read, _XML),
    "cnc": Format(cnc.read, _TABLE),
}

_XML_ROOTS = {b"body": "cec", b"document": "eventstoryline"}
_LABEL_KEYS = ("label", "cats", "category", "categories", "event_type")


def entries(source: Source) -> Iterator[Entry]:
    return _format(source.options.format or _by_shape(source)).read(source)


def belongs(source: Source) -> bool:
    """Whether a file that was found in a folder is one to read."""
    path, name = source.path, source.path.name.lower()
    if name.endswith(ace.ENDING) and ace.is_draft(path):
        return False
    if source.options.format:
        return name.endswith(_format(source.options.format).endings)
    if name.endswith(".txt"):
        return not source.labelled and not is_companion(path)
    if name.endswith(_XML) and not name.endswith(ace.ENDING):
        return _by_root(path) is not None
    return any(name.endswith(known.endings) for known in FORMATS.values())


def is_companion(path: Path) -> bool:
    """Whether a file holds the text of annotations that lie beside it."""
    ending = {".txt": ".ann", ".sgm": ace.ENDING}.get(path.suffix)
    return ending is not None and path.with_name(path.stem + ending).exists()


def _format(name: str) -> Format:
    if name not in FORMATS:
        raise InputError(f"--from {name} is unknown. Choose from {', '.join(FORMATS)}.")
    return FORMATS[name]


def _by_shape(source: Source) -> str:
    name = source.path.name.lower()
    if name.endswith((".xls", ".ods", ".numbers")):
        raise InputError(f"{source.name} can't be read as it is. Save it as .xlsx or as CSV.")
    if name.endswith(".sgm"):
        return "ace2005"
    for known in "spacy", "excel", "brat", "ace2005":
        if name.endswith(FORMATS[known].endings):
            return known
    if name.endswith(_TABLE):
        head = plain_name("".join(islice(source.lines(), 10)))
        return "cnc" if plain_name(cnc.COLUMN) in head else "csv"
    if name.endswith(_XML) and (found := _by_root(source.path)):
        return found
    if name.endswith(".txt") and not source.labelled:
        return "text"
    if name.endswith(".txt") and is_companion(source.path):
        return "brat"
    if name.endswith(_JSON) or re.match(r'\[?\s*(\{\s*("|$)|$)', source.first_line()):
        return _by_keys(first_object(source), source)
    if isinstance(source, StandardInput) and not source.labelled:
        return "text"
    raise InputError(
        f"{source.name}: can't tell what format it is. Give --from one of {', '.join(FORMATS)}."
    )


def _by_root(path: Path) -> str | None:
    with path.open("rb") as file:
        root = re.search(rb"<([A-Za-z_]+)", file.read(4096).replace(b"\0", b""))
    return _XML_ROOTS.get(root[1].lower()) if root else None


def _by_keys(item: Record, source: Source) -> str:
    tokens = item.get("tokens")
    tokens = tokens[0] if isinstance(tokens, list) and tokens else None
    if isinstance(item.get("data"), dict) and item.keys() & {"annotations", "completions"}:
        return "label-studio"
    if "golden-event-mentions" in item:
        return "golden-event-mentions"
    if "event_mentions" in item and not isinstance(tokens, list):
        return "oneie"
    if "text" not in item and isinstance(item.get("content"), list):
        return "maven"
    if "text" not in item and tokens is not None:
        return "maven-ere" if isinstance(tokens, list) else "maven-subset"
    if {"answer", "_input_hash"} <= item.keys():
        return "prodigy"
    if item.keys() & {"labels", "sentences", "events", "predicted"}:
        return "jsonl"
    if item.get("answer") in prodigy.ANSWERS:
        return "prodigy"
    if source.labelled and not source.options.label_column:
        _refuse_unread_labels(item, source.name)
    return "jsonl"


def _refuse_unread_labels(item: Record, name: str) -> None:
    if {"annotation_id", "annotator"} <= item.keys():
        raise InputError(f"{name} is Label Studio's JSON-MIN. Export the project as JSON instead.")
    for key in item:
        if key.lower() in (*_LABEL_KEYS, "labels"):
            raise InputError(
                f'{name} has the key "{key}" and no "labels". Give --label-column {key} if it '
                "holds the labels, or --from jsonl if it doesn't."
            )

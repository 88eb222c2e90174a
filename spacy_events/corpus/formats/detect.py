"""Which reader a file needs: the one that --from names, or the one that its shape points to."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from ...errors import InputError
from ..records import Record
from . import cec, docbin, maven
from .json_items import json_entries
from .source import Entry, Reader, Source

_JSON: dict[str, Callable[[Any], Record]] = {
    "jsonl": lambda item: item,
    "maven-subset": maven.from_subset,
}
_FILES: dict[str, Reader] = {"spacy": docbin.read, "cec": cec.read}
_ENDINGS = {".jsonl": "json", ".json": "json", ".spacy": "spacy", ".xml": "cec"}


def format_of(source: Source) -> str | None:
    return source.options.format or _ENDINGS.get(source.path.suffix.lower())


def entries(source: Source) -> Iterator[Entry]:
    name = format_of(source)
    if name in _FILES:
        yield from _FILES[name](source)
    elif name == "json" or name in _JSON:
        for place, parse in json_entries(source):
            yield Entry(place, partial(_from_json, parse, name))
    else:
        raise InputError(f"{source.name}: can't tell its format. Name it with --from.")


def _from_json(parse: Callable[[], Any], name: str) -> Record:
    item = parse()
    if name == "json":
        subset = isinstance(item, dict) and "text" not in item and "tokens" in item
        name = "maven-subset" if subset else "jsonl"
    return _JSON[name](item)

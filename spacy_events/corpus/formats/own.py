"""Our own JSON Lines, and plain text."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from ...errors import InputError
from ..records import Record
from .json_items import json_reader
from .source import Entry, ReadOptions, Source, free_key, unix_lines
from .table import split_labels


def read_jsonl(source: Source) -> Iterator[Entry]:
    return json_reader(partial(_with_named_keys, options=source.options))(source)


def _with_named_keys(item: Any, options: ReadOptions) -> Record:
    """Take the text, id and labels from the keys that the column options name, if it has them."""
    named = {"text": options.text_column, "id": options.id_column, "labels": options.label_column}
    for key, given in named.items():
        if given and isinstance(item, dict) and given in item:
            value = item.pop(given)
            if key in item:
                item[free_key(key, item)] = item[key]
            if key == "labels" and isinstance(value, dict):
                item["label_set"] = list(value)
                value = [label for label, score in value.items() if score >= 0.5]
            elif key == "labels" and isinstance(value, str):
                value = split_labels(value) or ([] if options.blank == "none" else None)
            item[key] = value
    return item


def read_text(source: Source) -> Iterator[Entry]:
    """A whole file as one record."""

    def record() -> Record:
        text = unix_lines(source.text())
        if "\0" in text:
            raise InputError("this is not plain text. Save it as text, or give its --encoding")
        return {"text": text}

    yield Entry(None, record)


def read_lines(source: Source) -> Iterator[Entry]:
    """Each line that isn't blank as a record."""
    for number, line in enumerate(source.lines(), 1):
        if line.strip():
            yield Entry(f"line {number}", partial(dict, text=line.strip()))

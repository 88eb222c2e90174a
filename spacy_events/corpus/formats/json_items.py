"""The values in a file of JSON Lines, or in a JSON array, each with its line."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any

from ...errors import InputError
from ..records import Record
from .source import Entry, Reader, Source, StandardInput

_GAP = re.compile(r"\s*,?\s*")
_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")


def json_entries(source: Source) -> Iterator[Entry]:
    """An entry for each value. JSON Lines stream; an array is held in memory as text."""
    if _is_spread(source.first_line()):
        yield from _spread_values(source)
        return
    for number, line in enumerate(source.lines(), 1):
        if line.strip():
            yield Entry(f"line {number}", partial(_parse, line))


def json_reader(convert: Callable[[Any], Record]) -> Reader:
    """The reader of a format whose values each make one record."""

    def build(parse: Callable[[], Any]) -> Record:
        return convert(parse())

    return lambda source: (Entry(at, partial(build, parse)) for at, parse in json_entries(source))


def first_object(source: Source) -> dict[str, Any]:
    """The object that shows a file's shape. Standard input is judged by its first line."""
    first = source.first_line()
    if _is_spread(first):
        source.hold()
    elif isinstance(source, StandardInput):
        return _object(partial(_parse, first))
    return next(filter(None, (_object(parse) for _, parse in json_entries(source))), {})


def _object(parse: Callable[[], Any]) -> dict[str, Any]:
    with suppress(ValueError):
        if isinstance(value := parse(), dict):
            return value
    return {}


def _is_spread(first_line: str) -> bool:
    return first_line.startswith("[") or first_line == "{"


def _spread_values(source: Source) -> Iterator[Entry]:
    """The items of an array, or objects that each take several lines."""
    text = source.text().rstrip()
    at, end = len(text) - len(text.lstrip()), len(text)
    if text[at] == "[":
        if text[-1] != "]":
            raise InputError(f"{source.name}: the JSON array has no closing ]. Is it cut short?")
        at, end = at + 1, end - 1
    decoder, line, counted, item = json.JSONDecoder(), 1, 0, 0
    while (at := _GAP.match(text, at).end()) < end:  # type: ignore[union-attr]
        line, counted, item = line + text.count("\n", counted, at), at, item + 1
        try:
            value, at = decoder.raw_decode(text, at)
        except (ValueError, RecursionError) as error:
            line = getattr(error, "lineno", line)
            raise InputError(f"{source.name}, line {line}: {_describe(error)}.") from None
        yield Entry(
            f"line {line}, item {item}", partial(_whole_characters, value, text[counted:at])
        )


def _parse(line: str) -> Any:
    try:
        return _whole_characters(json.loads(line.rstrip()), line)
    except (json.JSONDecodeError, RecursionError) as error:
        raise InputError(f"{_describe(error)}; each line must hold one whole object") from None


def _describe(error: Exception) -> str:
    if isinstance(error, json.JSONDecodeError):
        return f"not valid JSON at column {error.colno} ({error.msg.removesuffix(' at')})"
    return "the JSON is nested too deeply, or holds too long a number"


def _whole_characters(value: Any, written: str) -> Any:
    if _SURROGATE.search(written):
        try:
            json.dumps(value, ensure_ascii=False).encode()
        except UnicodeEncodeError as error:
            half = ascii(error.object[error.start])
            raise InputError(f"{half} is half of an emoji or other character; remove it") from None
    return value

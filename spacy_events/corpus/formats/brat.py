"""brat standoff: a text in `.txt` and its annotations in `.ann`."""

import re
from collections.abc import Iterator
from functools import partial

from ...errors import InputError
from ..records import Record
from .blanks import blank_means_none
from .marks import Arrow, Mark, Marked, Scheme
from .source import Entry, Source, readable

_SPAN = re.compile(r"(\S+)\s+(\d+ \d+(?:;\d+ \d+)*)(?:\s(.*))?")
_PASSED_OVER = {"A": "attributes", "M": "attributes", "N": "normalisations", "#": "notes"}
_PASSED_OVER["*"] = "equivalences"


def read(source: Source) -> Iterator[Entry]:
    """A folder is a project: it has one scheme, and one meaning for an empty `.ann`."""
    source = source.beside(source.path.with_suffix(".ann"))
    folder = source.path.parent
    if folder not in source.memo:
        project = [source.beside(path) for path in sorted(folder.glob("[!.]*.ann"))]
        blanks = [file.path.is_file() and not file.data().strip() for file in project]
        scheme = Scheme((partial(_parse, file) for file in project), str(folder))
        source.memo[folder] = scheme, blank_means_none(source, str(folder), blanks, False)
    yield Entry(None, partial(_record, source, *source.memo[folder]))


def _record(source: Source, scheme: Scheme, blank_is_none: bool) -> Record:
    document = _parse(source)
    document.fields["text"] = source.beside(source.path.with_suffix(".txt")).text()
    document.done = blank_is_none or bool(document.marks)
    return scheme.record(document)


def _parse(source: Source) -> Marked:
    document = Marked({"id": readable(source.path.stem)})
    joins: dict[str, tuple[str, list[list[str]]]] = {}
    seen = set()
    for number, line in enumerate(source.lines(), 1):
        if not line.strip():
            continue
        place = f"{source.name}, line {number}: "
        key, rest = [*line.split(maxsplit=1), ""][:2]
        if key in seen and key[0] in "TER":
            raise InputError(f"{place}{key} is used twice. Give each annotation its own id")
        seen.add(key)
        parts = [part.rsplit(":", 1) for part in rest.split("\t")[0].split()]
        if key[0] == "T" and (span := _SPAN.fullmatch(rest.strip())):
            pieces = [(int(a), int(b)) for a, b in map(str.split, span[2].split(";"))]
            document.marks[key] = Mark(pieces, span[1], span[3], place)
        elif (key[0] == "E" and {*map(len, parts)} == {2}) or (
            key[0] == "R" and [*map(len, parts[1:])] == [2, 2]
        ):
            joins[key] = place, parts
        elif key[0] in _PASSED_OVER:
            document.notes.append(_PASSED_OVER[key[0]])
        else:
            raise InputError(f"{place}{line.strip()[:60]!r} is not a brat annotation. Correct it")
    spans = {key: key for key in document.marks}
    spans |= {key: parts[0][1] for key, (_, parts) in joins.items() if key[0] == "E"}
    for key, (place, (first, *arguments)) in joins.items():
        for name in [*(name for _, name in arguments), *([first[1]] if key[0] == "E" else [])]:
            if spans.get(name) not in document.marks:
                raise InputError(f"{place}{key} names {name}, which isn't in the file. Correct it")
        ends = [(role.rstrip("0123456789"), spans[name]) for role, name in arguments]
        if key[0] == "E":
            _add_event(document, spans[first[1]], ends)
        else:
            (_, a), (_, b) = ends if arguments[0][0] != "Arg2" else ends[::-1]
            document.arrows.append(Arrow(a, b, ":".join(first)))
    return document


def _add_event(document: Marked, trigger: str, arguments: list[tuple[str, str]]) -> None:
    causes = [key for role, key in arguments if role.lower() == "cause"]
    effects = [key for role, key in arguments if role.lower() == "effect"]
    if causes and effects:  # a word such as "because", marked as an event that joins the two
        document.triggers.update(causes, effects)
        document.arrows += [Arrow(a, b, "cause") for a in causes for b in effects]
        return
    document.triggers.add(trigger)
    for role, key in arguments:
        ends = (key, trigger) if key in causes else (trigger, key)
        document.arrows.append(Arrow(*ends, role))

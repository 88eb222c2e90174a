"""Records from files, folders and standard input, whatever their format."""

import json
import os
import re
import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from ..errors import InputError
from .formats import detect
from .formats.source import (
    SHAPE_ERRORS,
    Entry,
    ReadOptions,
    Source,
    StandardInput,
    logger,
    means_no_event,
    readable,
)
from .records import Record, record_labels, validate_record

__all__ = ["OnInvalid", "ReadOptions", "read_merged", "read_records", "read_texts"]

OnInvalid = Callable[[InputError], None] | None
Paths = Iterable[str | Path]

_DEFAULTS = ReadOptions()


def read_records(
    paths: Paths,
    options: ReadOptions = _DEFAULTS,
    *,
    on_invalid: OnInvalid = None,
    fill_label_set: bool = False,
) -> Iterator[Record]:
    """Valid records, one by one, from files, folders or "-".

    A bad record raises an InputError, or goes to `on_invalid` while the reading goes on. A fault
    that spoils a whole file of records always raises. `fill_label_set` gives each record that has
    no `label_set` the types of its file.
    """
    files = _files(paths, options, on_invalid, labelled=True)
    if fill_label_set:
        return _with_label_sets(files, always=True)
    return (record for records in files for record in records)


def read_merged(
    paths: Paths, options: ReadOptions = _DEFAULTS, *, on_invalid: OnInvalid = None
) -> Iterator[Record]:
    """Records that are bound for one file: they get a `label_set` if their files' types differ."""
    return _with_label_sets(_files(paths, options, on_invalid, labelled=True), always=False)


def read_texts(
    paths: Paths, options: ReadOptions = _DEFAULTS, *, on_invalid: OnInvalid = None
) -> Iterator[Record]:
    """Records to annotate, each with an id. Plain text and tables without labels will do."""
    for records in _files(paths, options, on_invalid, labelled=False):
        yield from records


def _files(
    paths: Paths, options: ReadOptions, on_invalid: OnInvalid, *, labelled: bool
) -> Iterator[Iterator[Record]]:
    paths = [paths] if isinstance(paths, str | Path) else list(paths)
    for path in paths:
        if str(path) != "-" and not Path(path).exists():
            raise InputError(f"{path} does not exist. Check the name and the folder.")
    memo: dict[Path, Any] = {}
    for path in paths:
        kind = StandardInput if str(path) == "-" else Source
        given = kind(Path(path), options, labelled, memo)
        for source in _folder(given) if kind is Source and given.path.is_dir() else [given]:
            yield _records(source, on_invalid)


def _folder(given: Source) -> Iterator[Source]:
    folder, passed, found = given.path, [], False
    for path in _walk(folder):
        source = given.beside(path)
        if path.is_file() and not _is_hidden(path) and detect.belongs(source):
            found = True
            yield source
        elif not detect.is_companion(path):
            passed.append(str(path.relative_to(folder)))
    names = ", ".join(passed[:5]) + (f" and {len(passed) - 5} more" if len(passed) > 5 else "")
    if not found:
        holds = f" It holds {names}; --from names a format." if passed else ""
        raise InputError(f"{folder} has no file to read.{holds}")
    if passed:
        logger.warning(f"{folder}: passed over {names}.")


def _walk(folder: Path) -> Iterator[Path]:
    """A folder's files in order of name. Hidden and linked folders are given but not entered."""
    try:
        names = sorted(os.listdir(folder))  # noqa: PTH208 (names take less memory than paths)
    except OSError as error:
        raise InputError(f"{folder} can't be read: {error.strerror}.") from None
    for path in map(folder.joinpath, names):
        if path.is_dir() and not _is_hidden(path) and not path.is_symlink():
            yield from _walk(path)
        else:
            yield path


def _is_hidden(path: Path) -> bool:
    return path.name.startswith((".", "~$", "__MACOSX"))


def _records(source: Source, on_invalid: OnInvalid) -> Iterator[Record]:
    empty = True
    try:
        for entry in detect.entries(source):
            empty = False
            try:
                record = _build(entry, source)
            except InputError as error:
                if on_invalid is None:
                    raise
                on_invalid(error)
            else:
                yield record
    except OSError as error:
        raise InputError(f"{source.name} can't be read: {error.strerror or error}.") from None
    if empty:
        logger.warning(f"{source.name} holds no records.")


def _build(entry: Entry, source: Source) -> Record:
    """An entry's record, or an InputError that says where it is."""
    try:
        record = entry.build()
        validate_record(record)
    except InputError as error:
        fault = str(error)
    except KeyError as error:
        fault = f"{error} is missing. If the file is in another format, name it with --from"
    except SHAPE_ERRORS as error:
        fault = f"it doesn't have its format's shape ({error}). Name another format with --from"
    except OSError as error:
        fault = f"{error.filename} can't be read: {error.strerror}"
    else:
        return _finish(record, entry, source)
    place = f"{source.name}, {entry.place}" if entry.place else source.name
    raise InputError(fault if fault.startswith(source.name) else f"{place}: {fault.rstrip('.')}.")


def _finish(record: Record, entry: Entry, source: Source) -> Record:
    owners = [(sentence, "labels") for sentence in record.get("sentences") or ()]
    for owner, key in (record, "labels"), (record, "label_set"), *owners:
        if owner.get(key):
            owner[key] = [label for label in owner[key] if not means_no_event(label)]
    if not source.labelled and record.get("id") is None:
        numbers = re.sub(r"(^|, )(line|row|item|sheet|document) ", ":", entry.place or "")
        record.pop("id", None)
        return {"id": readable(source.name) + numbers, **record}
    return record


def _with_label_sets(files: Iterable[Iterator[Record]], *, always: bool) -> Iterator[Record]:
    """Records with their file's types. They wait on disk until those are known.

    Files of one record each, such as brat's, count as one file between them.
    """
    types: dict[int, set[str]] = defaultdict(set)
    sizes: Counter[int] = Counter()
    with tempfile.TemporaryFile("w+", encoding="ascii") as waiting:
        for file, records in enumerate(files):
            for record in records:
                types[file] |= record_labels(record)
                sizes[file] += 1
                waiting.write(json.dumps([file, record]) + "\n")
        shared = set().union(*(types[file] for file in types if sizes[file] == 1))
        label_sets = {file: sorted(shared if sizes[file] == 1 else types[file]) for file in types}
        fill = always or len(set(map(tuple, label_sets.values()))) > 1
        waiting.seek(0)
        for file, record in map(json.loads, waiting):
            if fill and label_sets[file] and record.get("label_set") is None:
                record["label_set"] = list(label_sets[file])
            yield record

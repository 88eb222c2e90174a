"""Spreadsheets: a text column, and either a label column or one 0/1 column for each type."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from ...errors import InputError
from ..records import Record
from .blanks import blank_means_none
from .rows import LABEL_NAMES, TEXT_NAMES, Row, Table, csv_table, excel_tables, find_columns
from .source import Entry, Source, free_key, logger, means_no_event

_WORDS = dict.fromkeys(["true", "yes", "y", "x", "✓"], True)
_WORDS |= dict.fromkeys(["false", "no", "n"], False)
_SHEET_ERROR = re.compile(r"#(N/A|REF!|VALUE!|NAME\?|DIV/0!|NUM!|NULL!)")


def read_csv(source: Source) -> Iterator[Entry]:
    if source.labelled:
        source.hold()
    if source.first_line():
        yield from _entries(csv_table(source), source)


def read_excel(source: Source) -> Iterator[Entry]:
    for table in excel_tables(source):
        yield from _entries(table, source)


def split_labels(cell: str) -> list[str]:
    """The labels in "Fire|Injury", or in "['Fire', 'Injury']" as pandas saves a list."""
    if cell.startswith("[") and cell.endswith("]"):
        cell = "|".join(part.strip(" '\"") for part in cell[1:-1].split(",")) or "None"
    return [" ".join(label.split()) for label in cell.split("|") if label.strip()]


@dataclass
class _LabelColumn:
    columns: list[int]
    known: set[str]
    blank_is_none: bool

    def read(self, cells: list[str]) -> Record:
        labels: list[str] = []
        for label in (label for i in self.columns for label in split_labels(cells[i])):
            if _SHEET_ERROR.fullmatch(label):
                raise InputError(f"the label is the spreadsheet error {label}. Correct its formula")
            parts = [part.strip() for part in re.split("[,;，；、]", label)]
            labels += parts if self.known.issuperset(parts) else [label]
        return {"labels": labels} if labels or self.blank_is_none else {}


@dataclass
class _TypeColumns:
    columns: list[int]
    names: list[str]
    blank_is_none: bool
    gaps_are_unknown: bool

    def read(self, cells: list[str]) -> Record:
        marks = {}
        for i in self.columns:
            if (mark := _mark(cells[i])) is not None:
                marks[self.names[i]] = mark
            elif not _is_gap(cells[i]):
                raise InputError(
                    f"column {self.names[i]!r} has {cells[i][:40]!r} where 0 or 1 belongs. Correct "
                    "it, or name the columns that are types: --label-column 'A|B'"
                )
        if not marks and not self.blank_is_none:
            return {}
        label_set = marks if self.gaps_are_unknown else [self.names[i] for i in self.columns]
        return {"labels": [name for name in marks if marks[name]], "label_set": list(label_set)}


def _mark(cell: str) -> bool | None:
    """What a cell of a 0/1 column says, or None if it says neither."""
    try:
        return {0.0: False, 1.0: True}.get(float(cell.replace(",", ".")))
    except ValueError:
        return _WORDS.get(cell.casefold())


def _is_gap(cell: str) -> bool:
    return not cell or means_no_event(cell)


def _entries(table: Table, source: Source) -> Iterator[Entry]:
    options = source.options
    text = _one(table, options.text_column, TEXT_NAMES, "--text-column")
    identity = _one(table, options.id_column, [{"id"}], "--id-column")
    labels = _labels(table, source, {*text, *identity})
    keys = dict.fromkeys(identity, "id") | dict.fromkeys(text, "text")
    for i, name in enumerate(table.names):
        if i not in keys and i not in (labels.columns if labels else ()):
            keys[i] = free_key(name or f"column {i + 1}", keys.values())
    keys = dict(sorted(keys.items()))

    def record(row: Row) -> Record:
        cells = table.cells(row)
        if source.labelled and not cells[text[0]]:
            raise InputError(f"the {table.names[text[0]]!r} cell is empty. Fill or delete the row")
        fields = {
            key: cells[i] for i, key in keys.items() if cells[i] or (table.names[i] and key != "id")
        }
        return {**fields, **(labels.read(cells) if labels else {})}

    for row in table.rows():
        yield Entry(row.place, partial(record, row))


def _one(table: Table, given: str | None, usual: Iterable[set[str]], option: str) -> list[int]:
    """The column for one purpose, if there is one."""
    found = find_columns(table.names, given, usual)
    if given and not found:
        raise InputError(
            f"{table.name} has no column called {given!r}. Give {option} one of "
            f"{_listed(table, range(len(table.names)))}."
        )
    if len(found) > 1:
        raise InputError(
            f"{table.name} has the columns {_listed(table, found)}. Say which with {option}; if "
            "they have one name, rename one."
        )
    return found


def _listed(table: Table, columns: Iterable[int]) -> str:
    return ", ".join(repr(table.names[i]) for i in columns)


def _labels(table: Table, source: Source, used: set[int]) -> _LabelColumn | _TypeColumns | None:
    """How to read a row's labels, judged from every row (from the first, if texts are wanted)."""

    def rows() -> Iterator[list[str]]:
        for row in table.rows() if source.labelled else table.sample:
            with suppress(InputError):  # reported when its record is built
                yield table.cells(row)

    free = [i for i, name in enumerate(table.names) if name and i not in used]
    tally = Counter(
        (i, _mark(cells[i]) is not None) for cells in rows() for i in free if not _is_gap(cells[i])
    )
    marked = [i for i in free if tally[i, True] > tally[i, False]]
    columns = _label_columns(table, source, free, marked)
    if not columns:
        return None
    values = [tuple(cells[i] for i in columns) for cells in rows()]
    distinct = {cell for row in values for cell in row}
    # A column called "label" may number its classes; in any other, a 2 is a slip.
    numbered = find_columns(table.names, None, LABEL_NAMES)
    worded = [i for i in columns if tally[i, False] and (i not in marked or i in numbered)]
    if not worded and any(i in marked for i in columns):
        zeros = any(_mark(cell) is False for cell in distinct)
        says_none = zeros or any(means_no_event(table.names[i]) for i in columns)
        blanks = [all(map(_is_gap, row)) for row in values]
        none = blank_means_none(source, table.name, blanks, says_none)
        return _TypeColumns(columns, table.names, none, gaps_are_unknown=zeros and not none)
    known = {label for cell in distinct for label in split_labels(cell)}
    blanks = [not any(row) for row in values]
    none = blank_means_none(source, table.name, blanks, any(map(means_no_event, known)))
    return _LabelColumn(columns, known, none)


def _label_columns(table: Table, source: Source, free: list[int], marked: list[int]) -> list[int]:
    if given := source.options.label_column:
        names = [given] if given in table.names else split_labels(given)
        return [i for name in names for i in _one(table, name, (), "--label-column")]
    named = [i for i in _one(table, None, LABEL_NAMES[:1], "--label-column") if i in free]
    if named or not source.labelled:
        return named
    likely = [i for i in find_columns(table.names, None, LABEL_NAMES) if i in free]
    if len(likely) > 1 or (likely and set(marked) - set(likely)):
        raise InputError(
            f"{table.name}: the labels could be in {_listed(table, sorted({*likely, *marked}))}. "
            "Name their column with --label-column, or several 0/1 columns as 'A|B'."
        )
    if likely or marked:
        logger.warning(f"{table.name}: read the labels from {_listed(table, likely or marked)}.")
    elif source.options.blank != "unlabelled":
        raise InputError(
            f"{table.name} has no column called 'label' and no 0/1 columns. Give --label-column "
            f"one of {_listed(table, range(len(table.names)))}, or --blank unlabelled if it has "
            "no labels."
        )
    return likely or marked

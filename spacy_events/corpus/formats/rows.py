"""The header and the rows of a CSV, TSV or Excel file, as text."""

import csv
import io
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime, time
from functools import partial
from itertools import chain, count, islice
from statistics import multimode
from typing import Any, NamedTuple

from ...errors import InputError
from .source import ReadOptions, Source, logger, plain_name, unix_lines

# The names that a column may go by, most certain first, as `plain_name` gives them.
TEXT_NAMES = (
    {"text", "texts"},
    {"sentence", "description", "narrative", "content", "body", "summary", "report"}
    | {"文本", "句子", "内容"},
)
LABEL_NAMES = (
    {"label", "labels"},
    {"eventtype", "eventtypes", "type", "types", "category", "categories", "class", "标签", "类别"},
)

_HEAD = 50  # the header is looked for in this many lines
_NO_DELIMITER = "\x1f"


class Row(NamedTuple):
    place: str
    cells: list[str]
    fault: str = ""


@dataclass
class Table:
    """A header and the rows under it. `sample` is the first of them; `rows()` starts afresh."""

    name: str
    names: list[str]
    sample: list[Row]
    rows: Callable[[], Iterator[Row]]
    width: int

    def cells(self, row: Row) -> list[str]:
        """One cell for each name."""
        size = len(self.names)
        if row.fault:
            raise InputError(row.fault)
        if len(row.cells) > self.width or any(row.cells[size:]):
            raise InputError(
                f"the row has {len(row.cells)} cells and the header has {size}. Put double quotes "
                "around a text that holds the separator"
            )
        return (row.cells + [""] * size)[:size]


def find_columns(names: list[str], given: str | None, usual: Iterable[set[str]]) -> list[int]:
    """The columns that have the given name or, if none is given, the best of the usual names."""
    if given in names:
        return [i for i, name in enumerate(names) if name == given]
    for wanted in [{plain_name(given)}] if given else usual:
        if found := [i for i, name in enumerate(names) if name and plain_name(name) in wanted]:
            return found
    return []


def csv_table(source: Source) -> Table:
    """The separator is the one that makes the best header."""
    csv.field_size_limit(2**31 - 1)
    lines = source.lines()
    head = list(islice(lines, _HEAD))
    unread = [chain(head, lines)]
    tries = {delimiter: list(_csv_rows(head, delimiter)) for delimiter in ",;\t|"}

    def merit(delimiter: str) -> tuple[int, int]:
        rows = tries[delimiter]
        at = _header(rows, source.options)
        if at is None:
            return 0, max((len(row.cells) for row in rows[:1]), default=0)
        return len(rows[at].cells), 0

    best = max(tries, key=merit)
    delimiter = _NO_DELIMITER if merit(best)[0] == 1 else best

    def rows() -> Iterator[Row]:
        return _csv_rows(unread.pop() if unread else source.lines(), delimiter)

    return _table(source.name, list(_csv_rows(head, delimiter)), rows, source.options)


def _csv_rows(lines: Iterable[str], delimiter: str) -> Iterator[Row]:
    """Rows that aren't blank. A stray quote spoils its own line, and not those after it."""
    numbered, again = enumerate(lines, 1), deque[tuple[int, str]]()
    taken: list[tuple[int, str]] = []

    def feed() -> Iterator[str]:
        while line := again.popleft() if again else next(numbered, None):
            taken.append(line)
            yield line[1]

    while True:
        try:
            for cells in csv.reader(
                feed(), delimiter=delimiter, strict=True, skipinitialspace=True
            ):
                row = Row(f"line {taken[0][0]}", _tidy(cells))
                taken.clear()
                if any(row.cells):
                    yield row
            return
        except csv.Error:
            number, line = taken[0]
            again.extendleft(reversed(taken[1:]))
            taken.clear()
            if delimiter in ("\t", _NO_DELIMITER):  # such files often quote nothing
                yield Row(f"line {number}", _tidy(line.split(delimiter)))
            else:
                fault = 'a quoted cell doesn\'t end as it should. Write a quote inside one as ""'
                yield Row(f"line {number}", [], fault)


def _tidy(cells: Iterable[str]) -> list[str]:
    return [unix_lines(cell).strip() for cell in cells]


def excel_tables(source: Source) -> list[Table]:
    """Every visible sheet that has a text column."""
    from openpyxl import load_workbook

    data = io.BytesIO(source.data())
    with _workbook_faults(source.name):
        sheets = load_workbook(data, read_only=True, data_only=True).worksheets
    tables, faults = [], {}
    for sheet in sheets:
        prefix = f"sheet {sheet.title}, " if len(sheets) > 1 else ""
        rows = partial(_sheet_rows, sheet, prefix, source.name)
        head = list(islice(rows(), _HEAD))
        name = f"{source.name}, {prefix}".rstrip(", ")
        if head and sheet.sheet_state != "visible":
            faults[name] = f"{name} is hidden."
        elif head:
            try:
                tables.append(_table(name, head, rows, source.options, ragged=True))
            except InputError as error:
                faults[name] = str(error)
    if faults and not tables:
        raise InputError("\n".join(faults.values()))
    for name in faults:
        logger.warning(f"{name}: passed over, as it is hidden or has no text column.")
    return tables


@contextmanager
def _workbook_faults(name: str) -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except Exception as error:  # openpyxl passes on whatever its zip and XML readers raise
        raise InputError(
            f"{name} is damaged, has a password, or is not an .xlsx workbook ({error}). "
            "Save it again as .xlsx or as CSV."
        ) from error


def _sheet_rows(sheet: Any, prefix: str, name: str) -> Iterator[Row]:
    sheet.reset_dimensions()  # some programs state the sheet's size wrongly
    rows = sheet.iter_rows(values_only=True)
    for number in count(1):
        with _workbook_faults(name):
            values = next(rows, None)
        if values is None:
            return
        cells = _tidy(map(_as_text, values))
        if any(cells):
            yield Row(f"{prefix}row {number}", cells)


def _as_text(value: Any) -> str:
    if isinstance(value, datetime) and value.time() == time():
        return str(value.date())
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    # Excel saves a carriage return in a cell as this escape.
    return "" if value is None else str(value).replace("_x000D_", "\r")


def _header(rows: list[Row], options: ReadOptions) -> int | None:
    """The first row that names a text column. Titles and notes may stand above it."""
    best, widest = None, 0
    for at, row in enumerate(rows):
        width = sum(map(bool, row.cells))
        if find_columns(row.cells, options.text_column, TEXT_NAMES):
            if find_columns(row.cells, options.label_column, LABEL_NAMES):
                return at
            # A row no wider than one above it is data that happens to say "report".
            if width > widest or widest == 1 and best is None and at < 4:
                best = at
        widest = max(widest, width)
    return best


def _table(
    name: str,
    head: list[Row],
    rows: Callable[[], Iterator[Row]],
    options: ReadOptions,
    *,
    ragged: bool = False,
) -> Table:
    at = _header(head, options)
    if at is None:
        widest = max(head, key=lambda row: sum(map(bool, row.cells)), default=Row("", []))
        seen = ", ".join(repr(cell[:40]) for cell in widest.cells[:20]) or "nothing"
        raise InputError(
            f"{name} has no column called {options.text_column or 'text'!r}; its header seems to "
            f"hold {seen}. Name the column of texts with --text-column, or add a header row."
        )
    if at:
        logger.warning(f"{name}: the header is {head[at].place}; passed over what is above it.")
    names, sample = head[at].cells, head[at + 1 :]

    def body() -> Iterator[Row]:
        for row in islice(rows(), at + 1, None):
            if row.cells == names:
                logger.warning(f"{name}: passed over {row.place}, which repeats the header.")
            else:
                yield row

    # Some programs end every row with a separator. In one row alone, it is a comma out of quotes.
    usual = min(multimode(len(row.cells) for row in sample), default=0)
    return Table(name, names, sample, body, 2**31 if ragged else max(len(names), usual))

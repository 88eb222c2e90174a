"""Tables as CSV and Excel files, in which every cell shows what it was given.

A later record may bring a new column, so rows wait in a temporary file until the header is known.
"""

import csv
import json
import logging
import re
import tempfile
from collections.abc import Iterable, Iterator
from itertools import chain, count, islice
from pathlib import Path
from typing import Any

from ..errors import InputError
from .report import Report, visible
from .rows import Table

MAX_ROWS = 1_048_576
MAX_COLUMNS = 16_384
MAX_CELL = 32_766  # in UTF-16 units; one short of Excel's limit, to leave room for an apostrophe

_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@＝＋－＠]")
_NUMBER = re.compile(r"[+-]?[0-9]*[.,]?[0-9]+([eE][+-]?[0-9]+)?%?")
_EXCEL_ESCAPE = re.compile(r"_(?=x[0-9A-Fa-f]{4}_)")

logger = logging.getLogger(__name__)


def write_csv(reports: Iterable[Report], path: Path, table: Table) -> None:
    # Excel reads a file as UTF-8 only if it starts with a byte-order mark.
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
        for number, row in enumerate(_grid(reports, table, path)):
            writer.writerow(map(_defused, row))
            if number == MAX_ROWS:
                logger.warning(f"{path.name} has more rows than Excel shows. For Excel, use .xlsx.")


def _defused(cell: Any) -> Any:
    is_formula = isinstance(cell, str) and _FORMULA.match(cell) and not _NUMBER.fullmatch(cell)
    return f"'{cell}" if is_formula else cell


def write_xlsx(reports: Iterable[Report], path: Path, table: Table) -> None:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.styles import Font
    from openpyxl.utils import get_column_letter

    def cell(value: Any) -> Any:
        if not isinstance(value, str):
            return value
        text = WriteOnlyCell(sheet, _escaped(value))
        text.data_type = "s"  # or openpyxl takes "=1+1" for a formula and "#N/A" for an error
        return text

    grid = _grid(reports, table, path)
    header = next(grid)
    if len(header) > MAX_COLUMNS:
        raise InputError(f"{path.name}: Excel can't hold {len(header):,} columns. Use .csv.")
    book = Workbook(write_only=True)
    top = list(islice(grid, min(100, MAX_ROWS - 1)))
    widths = [max(len(str(v or "")) for v in column) for column in zip(header, *top, strict=True)]
    for number in count(1):
        sheet = book.create_sheet(table.name if number == 1 else f"{table.name} {number}")
        sheet.freeze_panes = "A2"
        headings = [cell(name) for name in header]
        for i, (heading, width) in enumerate(zip(headings, widths, strict=True), 1):
            heading.font = Font(name="Calibri", size=11, bold=True)
            sheet.column_dimensions[get_column_letter(i)].width = min(max(width + 2, 10), 60)
        sheet.append(headings)
        for row in islice(chain(top, grid), MAX_ROWS - 1):
            sheet.append([cell(value) for value in row])
        if not (top := list(islice(grid, 1))):
            break
        logger.warning(
            f"{path.name}: a sheet is full, so the rows go on in '{table.name} {number + 1}'."
        )
    book.save(path)


def _escaped(text: str) -> str:
    """Keep Excel from reading `_x0041_` as `A`."""
    return _EXCEL_ESCAPE.sub("_x005F_", text)


def _grid(reports: Iterable[Report], table: Table, path: Path) -> Iterator[list[Any]]:
    """The header, then the rows: the user's columns, then ours."""
    theirs = {"id": 1}  # column name → how many cells its longest value needs
    ours = [1] * len(table.columns)
    with tempfile.TemporaryFile("w+", encoding="utf-8", dir=path.parent) as spool:
        for report in reports:
            given = {
                k: _cells(v) for k, v in report.columns.items() if table.has_text or k != "text"
            }
            theirs |= {k: max(len(cells), theirs.get(k, 1)) for k, cells in given.items()}
            for row in table.rows(report):
                found = [_cells(value) for value in row]
                ours = list(map(max, ours, map(len, found)))
                print(json.dumps([[given.get(name, []) for name in theirs], found]), file=spool)
        widths = [*theirs.values(), *ours]
        if max(widths) > 1:
            logger.warning(
                f"{path.name}: text too long for a cell goes on in '(continued)' columns."
            )
        yield _header([visible(name) for name in theirs], table.columns, widths)
        spool.seek(0)
        for first, last in map(json.loads, spool):
            values: list[list[Any]] = [*first, *[[]] * (len(theirs) - len(first)), *last]
            yield [
                cell
                for cells, width in zip(values, widths, strict=True)
                for cell in cells + [None] * (width - len(cells))
            ]


def _header(theirs: list[str], ours: list[str], widths: list[int]) -> list[str]:
    """The user's names stand. One of ours that is taken, in any letter case, gets a number."""
    taken = {name.casefold() for name in theirs}

    def free(name: str) -> str:
        names = chain([name], (f"{name} {number}" for number in count(2)))
        name = next(name for name in names if name.casefold() not in taken)
        taken.add(name.casefold())
        return name

    header = []
    for name, width in zip([*theirs, *map(free, ours)], widths, strict=True):
        header += [name, *(free(f"{name} (continued)") for _ in range(width - 1))]
    return header


def _cells(value: Any) -> list[Any]:
    """A value as one cell, or as many as its length needs."""
    if value is None or value == "":
        return []
    if isinstance(value, int | float) and abs(value) < 1e15:  # Excel keeps 15 digits
        return [value]
    text = visible(value)
    size = len(_escaped(text).encode("utf-16-le")) // 2
    if size <= MAX_CELL:
        return [text]
    step = MAX_CELL if size == len(text) else MAX_CELL // 2
    return [text[start : start + step] for start in range(0, len(text), step)]

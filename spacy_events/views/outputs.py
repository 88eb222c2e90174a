"""Records to a file, in the format that its ending names."""

from collections.abc import Iterable
from contextlib import ExitStack
from itertools import chain
from pathlib import Path

from ..corpus.records import Record
from ..errors import InputError
from ..files import staged
from .graph import to_graph, write_graphml
from .page import render
from .report import reports
from .rows import TABLES, Rows
from .tables import write_csv, write_xlsx

ENDINGS = (".jsonl", ".spacy", ".csv", ".xlsx", ".graphml", ".html")


def write_output(
    records: Iterable[Record], path: Path, *, rows: Rows = "reports", lang: str = "en"
) -> None:
    """Write records to `path`, whole or not at all. A bad `path` fails before any is read."""
    path = Path(path)
    ending = path.suffix.lower()
    if ending not in ENDINGS:
        raise InputError(f"{path}: the output's name must end in one of {', '.join(ENDINGS)}.")
    if rows not in TABLES:
        raise InputError(f"--rows must be one of {', '.join(TABLES)}, not {rows!r}.")
    if rows != "reports" and ending not in (".csv", ".xlsx"):
        raise InputError(f"{path}: --rows {rows} needs a table. Write .csv or .xlsx.")
    with ExitStack() as stack:
        try:
            if path.is_dir():
                raise InputError(f"{path} is a folder. Name a file for the output.")
            draft = stack.enter_context(staged(path))
        except OSError as error:
            cause = f"can't write in {path.parent} ({error.strerror})"
            raise InputError(f"{path}: {cause}. Choose another folder.") from error
        records = iter(records)
        if (first := next(records, None)) is None:
            raise InputError(f"There are no reports to write to {path}. Check the input.")
        records = chain([first], records)
        if ending == ".csv":
            write_csv(reports(records), draft, TABLES[rows])
        elif ending == ".xlsx":
            write_xlsx(reports(records), draft, TABLES[rows])
        elif ending == ".graphml":
            write_graphml(to_graph(records), draft)
        elif ending == ".html":
            draft.write_text(render(records, lang=lang), encoding="utf-8")
        else:
            from ..corpus.convert import write_records

            write_records(records, draft, lang=lang)

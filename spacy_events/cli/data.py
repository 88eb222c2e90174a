"""The commands that work on corpora: `convert` and `check`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ..corpus import convert as converting
from ..corpus.reading import read_records
from ..training import check_records
from .options import Lang, Reading, reads_corpora

Data = Annotated[list[Path], Argument(help="Annotated files or folders.", show_default=False)]


@reads_corpora
def convert(
    inputs: Data,
    output: Annotated[Path, Option("--output", "-o", help="A .jsonl or .spacy file.")],
    lang: Lang = "en",
    *,
    reading: Reading,
) -> None:
    """Convert any readable corpus to JSON Lines or to a .spacy file."""
    n = converting.convert(
        inputs, output, reading.options, lang=lang, on_invalid=reading.on_invalid
    )
    print(f"Wrote {n:,} records to {output}.", file=sys.stderr)


@reads_corpora
def check(
    data: Data,
    dev: Annotated[list[Path] | None, Option(help="Dev data, to compare with it.")] = None,
    lang: Lang = "en",
    *,
    reading: Reading,
) -> None:
    """Say what the data holds and what is wrong with it."""
    records, dev_records = (
        list(read_records(paths, reading.options, on_invalid=reading.on_invalid))
        for paths in (data, dev or [])
    )
    print(check_records(records, dev_records, lang=lang).render())

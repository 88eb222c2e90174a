"""Write records as JSON Lines or as a `.spacy` file."""

import json
from collections.abc import Iterable
from pathlib import Path

from ..errors import InputError
from ..files import staged
from .formats.docbin import codecs_found_once
from .reading import OnInvalid, Paths, ReadOptions, read_merged, read_records
from .records import Record

_DEFAULTS = ReadOptions()


def convert(
    inputs: Paths,
    output: str | Path,
    options: ReadOptions = _DEFAULTS,
    *,
    lang: str = "en",
    on_invalid: OnInvalid = None,
) -> int:
    """Write any readable corpora to one file, and return the number of records."""
    if Path(output).suffix.lower() == ".spacy":  # `cats` needs a zero for each absent type
        records = read_records(inputs, options, on_invalid=on_invalid, fill_label_set=True)
    else:
        records = read_merged(inputs, options, on_invalid=on_invalid)
    return write_records(records, output, lang=lang)


def write_records(records: Iterable[Record], path: str | Path, *, lang: str = "en") -> int:
    """Write `.jsonl` or `.spacy`, whole or not at all, and return the number of records."""
    path = Path(path)
    ending = path.suffix.lower()
    if ending not in (".jsonl", ".spacy") or path.is_dir():
        raise InputError(f"Can't write {path}: name a file that ends in .jsonl or .spacy.")
    with staged(path) as draft:
        if ending == ".spacy":
            total = _write_docs(records, draft, lang)
        else:
            total = _write_lines(records, draft)
        if not total:
            raise InputError(f"There are no records to write to {path}. Check the input.")
    return total


def _write_lines(records: Iterable[Record], path: Path) -> int:
    total = 0
    with path.open("w", encoding="utf-8", newline="\n") as file:
        for record in records:
            file.write(json.dumps(record, ensure_ascii=False) + "\n")
            total += 1
    return total


def _write_docs(records: Iterable[Record], path: Path, lang: str) -> int:
    from spacy.tokens import DocBin

    from ..languages import blank
    from .docs import record_to_doc

    nlp = blank(lang)
    docs = DocBin(attrs=["ORTH", "SENT_START", "ENT_IOB", "ENT_TYPE"], store_user_data=True)
    with codecs_found_once():
        for record in records:
            nlp.max_length = max(nlp.max_length, len(record["text"]))
            docs.add(record_to_doc(record, nlp))
    docs.to_disk(path)
    return len(docs)

"""How each public corpus is split for training, tuning and testing."""

import hashlib
from collections.abc import Callable, Iterable
from importlib import resources
from pathlib import Path

from ..errors import InputError
from .reading import ReadOptions, read_records
from .records import Record, record_labels

Splits = dict[str, list[Record]]

_MAVEN_FILES = ("e897055-dev.json", "e897055-test.json", "fb15b85-dev.json", "fb15b85-test.json")
_FEW_SHOT_STEP = 20


def split_corpus(name: str, source_folder: str | Path) -> Splits:
    """A public corpus's records by split. docs/corpora.md gives the layouts and the counts."""
    if name not in PROTOCOLS:
        raise InputError(f"There is no corpus called {name!r}. Choose from {', '.join(PROTOCOLS)}.")
    return PROTOCOLS[name](Path(source_folder))


def _cec(folder: Path) -> Splits:
    return _by_list("cec", folder / "CEC", "")


def _maven(folder: Path) -> Splits:
    sentences: dict[str, Record] = {}
    paths = [folder / name for name in _MAVEN_FILES]
    for record in read_records(paths, ReadOptions(format="maven-subset")):
        sentences.setdefault(record["text"], record)
    splits: Splits = {"train": [], "dev": [], "test": []}
    for text, record in sentences.items():
        digest = hashlib.sha256(text.encode()).hexdigest()
        split = {8: "dev", 9: "test"}.get(int(digest, 16) % 10, "train")
        splits[split].append({"id": digest[:12], **record})
    _share_label_set(record for records in splits.values() for record in records)
    return {**splits, "few": splits["train"][::_FEW_SHOT_STEP]}


def _by_list(name: str, folder: Path, ending: str) -> Splits:
    """Read the files that `splits/<name>.tsv` lists, each as `split<TAB>path`."""
    listing = resources.files(__package__).joinpath(f"splits/{name}.tsv").read_text("utf-8")
    paths: dict[str, list[Path]] = {"train": [], "dev": [], "test": []}
    for split, path in (line.split("\t") for line in listing.splitlines()):
        paths[split].append(folder / (path + ending))
    options = ReadOptions(format=name)
    return {split: list(read_records(files, options)) for split, files in paths.items()}


def _share_label_set(records: Iterable[Record]) -> None:
    records = list(records)
    label_set = sorted(set().union(*map(record_labels, records)))
    for record in records:
        record["label_set"] = label_set


PROTOCOLS: dict[str, Callable[[Path], Splits]] = {"cec": _cec, "maven": _maven}

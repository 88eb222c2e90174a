"""How each public corpus is split for training, tuning and testing."""

import hashlib
import random
from collections.abc import Callable, Iterable
from importlib import resources
from pathlib import Path

from ..errors import InputError
from ..languages import blank
from .docs import with_sentences
from .reading import ReadOptions, read_records
from .records import Record, record_labels

Splits = dict[str, list[Record]]

_MAVEN_FILES = ("e897055-dev.json", "e897055-test.json", "fb15b85-dev.json", "fb15b85-test.json")
_FEW_SHOT_STEP = 20
_DEV_TOPICS = (37, 41)
_FOLDS = 5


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


def _eventstoryline(folder: Path) -> Splits:
    marked = folder / "annotated_data" / "v0.9"
    paths = sorted(marked.glob("*/*.xml")) or [marked]
    records = list(read_records(paths, ReadOptions(format="eventstoryline")))
    rest = [record for record in records if record["topic"] not in _DEV_TOPICS]
    topics = sorted({record["topic"] for record in rest})
    dealt = random.Random(0).sample(range(len(rest)), len(rest))
    folds = {
        "topics": [topics.index(record["topic"]) * _FOLDS // len(topics) for record in rest],
        "shuffled": [place % _FOLDS for place in dealt],
    }
    splits = {"dev": [record for record in records if record["topic"] in _DEV_TOPICS]}
    for protocol, fold_of in folds.items():
        for fold in range(_FOLDS):
            pairs = list(zip(rest, fold_of, strict=True))
            splits[f"{protocol}-{fold}-train"] = [record for record, at in pairs if at != fold]
            splits[f"{protocol}-{fold}-test"] = [record for record, at in pairs if at == fold]
    return splits


def _cnc(folder: Path) -> Splits:
    paths = {split: folder / f"data/V2/{split}_subtask2_grouped.csv" for split in ("train", "dev")}
    options = ReadOptions(format="cnc")
    return {split: list(read_records([path], options)) for split, path in paths.items()}


def _ace2005(folder: Path) -> Splits:
    """From the LDC's files, or from train, dev and test files that another tool made of them."""
    made = {split: sorted(folder.glob(f"{split}.*json*")) for split in ("train", "dev", "test")}
    if all(made.values()):
        splits = {split: list(read_records(paths[:1])) for split, paths in made.items()}
    else:
        english = next((at for at in folder.glob("**/English") if at.is_dir()), folder)
        nlp = blank("en")
        splits = {
            split: [with_sentences(record, nlp) for record in records]
            for split, records in _by_list("ace2005", english, ".apf.xml").items()
        }
    _share_label_set(record for records in splits.values() for record in records)
    return splits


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


PROTOCOLS: dict[str, Callable[[Path], Splits]] = {
    "cec": _cec,
    "maven": _maven,
    "eventstoryline": _eventstoryline,
    "cnc": _cnc,
    "ace2005": _ace2005,
}

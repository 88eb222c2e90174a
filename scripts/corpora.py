"""The corpora that the workflow knows: where each comes from, and how it is trained on."""

import hashlib
import shutil
import tempfile
import urllib.request
import zipfile
from pathlib import Path
from typing import NamedTuple

from spacy_events import InputError
from spacy_events.corpus.convert import write_records
from spacy_events.corpus.protocols import split_corpus
from spacy_events.files import staged

_MAVEN = "https://raw.githubusercontent.com/rickltt/event_detection/{}/data/maven/{}.json"
_MAVEN_COMMITS = (
    "e89705552d11c51de1c60a28d52773d61161a0e8",
    "fb15b85d40e7dc2dd08757e669c67a7bd1c5d619",
)


class Source(NamedTuple):
    folder: str
    """Its name inside the folder of local copies."""
    urls: dict[str, str]
    """File name → address. The name "" is a repository's archive."""
    patterns: tuple[str, ...] = ()
    """The files that are read."""
    digest: str | None = None


def _archive(repository: str, commit: str) -> dict[str, str]:
    return {"": f"https://github.com/{repository}/archive/{commit}.zip"}


SOURCES = {
    "cec": Source(
        "cec",
        _archive("shijiebei2009/CEC-Corpus", "3779039d69e1cb0343ebe4364769136aeb13548a"),
        ("CEC/*/*.xml",),
        "7e1e6e0b75b0b00bd957d12786dc1a193cb12ed5a90ae319171103ecd21c9394",
    ),
    "maven": Source(
        "maven-subset",
        {
            f"{commit[:7]}-{part}.json": _MAVEN.format(commit, part)
            for commit in _MAVEN_COMMITS
            for part in ("dev", "test")
        },
        ("*-dev.json", "*-test.json"),
        "91f4a7830fd8d2e09902acc093e326b0d38241c19bf9cc91ebaeddd67aef9ace",
    ),
    "eventstoryline": Source(
        "eventstoryline",
        _archive("tommasoc80/EventStoryLine", "46edefee5e82e0917b823abe0a18bf8c7770f15c"),
        (
            "annotated_data/v0.9/*/*.xml",
            "evaluation_format/full_corpus/v0.9/event_mentions_extended/*/*.tab",
        ),
        "ea349d9a53ecafd61f2069a18b992f2501971bcd757711c8e971a0f9df9341ee",
    ),
    "cnc": Source(
        "causal-news-corpus",
        _archive("tanfiona/CausalNewsCorpus", "4796c7e89d9b346f8e1280dac441dacde2be6b86"),
        ("data/V2/train_subtask2_grouped.csv", "data/V2/dev_subtask2_grouped.csv"),
        "21082a360bba3dfb4b492cbd4f8444ac85453a36c07111e5fdbc361280e5fb30",
    ),
    "ace2005": Source("ace2005", {}),
}


class Corpus(NamedTuple):
    source: str
    lang: str = "en"
    components: tuple[str, ...] = ()
    """Empty for all that the data annotates."""
    splits: tuple[str, str, str] = ("train", "dev", "test")
    count_repeats: bool = False

    def path(self, split: int) -> Path:
        return Path("corpus", self.source, f"{self.splits[split]}.jsonl")


CORPORA = {
    "sample": Corpus("sample"),
    "cec": Corpus("cec", "zh"),
    "maven": Corpus("maven", components=("theed",)),
    "maven-few": Corpus("maven", components=("theed",), splits=("few", "dev", "test")),
    "cnc": Corpus("cnc", splits=("train", "dev", "dev")),  # its test labels are not public
    "ace2005": Corpus("ace2005", components=("theed",), count_repeats=True),
    **{
        f"eventstoryline-{protocol}-{fold}": Corpus(
            "eventstoryline",
            components=("causal",),
            splits=(f"{protocol}-{fold}-train", "dev", f"{protocol}-{fold}-test"),
        )
        for protocol in ("topics", "shuffled")
        for fold in range(5)
    },
}


def find(name: str) -> Corpus:
    if name not in CORPORA:
        raise InputError(f"There is no corpus {name!r}. Choose from: {', '.join(CORPORA)}.")
    return CORPORA[name]


def digest(folder: Path, patterns: tuple[str, ...]) -> str:
    """A checksum of the files' contents, whatever their line ends."""
    contents = (p.read_bytes().replace(b"\r", b"") for at in patterns for p in folder.glob(at))
    return hashlib.sha256(
        b"".join(sorted(hashlib.sha256(c).digest() for c in contents))
    ).hexdigest()


def fetch(source: Source, copies: Path) -> Path:
    """The source's folder among the local copies, downloaded if it isn't there, and verified."""
    folder = copies / source.folder
    if not folder.is_dir():
        if not source.urls:
            raise InputError(f"This corpus needs a licence. Put your copy in {folder}.")
        with staged(folder) as draft:
            _download(source, draft)
            _verify(source, draft, "The download")
    _verify(source, folder, str(folder))
    return folder


def _download(source: Source, folder: Path) -> None:
    folder.mkdir()
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        for name, url in source.urls.items():
            target = folder / name if name else Path(scratch, "archive.zip")
            try:
                with urllib.request.urlopen(url, timeout=60) as reply, target.open("wb") as file:
                    shutil.copyfileobj(reply, file)
            except OSError as error:
                raise InputError(
                    f"Can't download {url}: {error}. If you have a copy, put it in a folder "
                    f"as {source.folder}/, and give that folder as --vars.copies."
                ) from error
            if not name:
                with zipfile.ZipFile(target) as archive:
                    for member in archive.infolist():
                        member.filename = member.filename.partition("/")[2]
                        if member.filename and any(
                            map(Path(member.filename).match, source.patterns)
                        ):
                            archive.extract(member, folder)


def _verify(source: Source, folder: Path, name: str) -> None:
    if source.digest and digest(folder, source.patterns) != source.digest:
        raise InputError(
            f"{name} is not the pinned version of {source.folder}: its files "
            f"({', '.join(source.patterns)}) are missing or changed."
        )


def ready(name: str, copies: Path) -> Corpus:
    """A corpus whose splits are on disk, prepared now if they were not."""
    corpus = find(name)
    if not corpus.path(0).exists():
        prepare(corpus.source, copies)
    return corpus


def prepare(name: str, copies: Path) -> None:
    """Write a source's splits to corpus/<name>/, unless it is the sample, which is there."""
    if name in SOURCES:
        splits = split_corpus(name, fetch(SOURCES[name], copies))
        for split, records in splits.items():
            write_records(records, Path("corpus", name, f"{split}.jsonl"))

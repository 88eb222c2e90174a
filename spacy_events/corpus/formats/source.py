"""What every reader takes and gives."""

import codecs
import io
import logging
import re
import sys
from collections.abc import Callable, Container, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import IO, Any, NamedTuple

from ...errors import InputError
from ..records import KEYS, Record

logger = logging.getLogger("spacy_events")

# What a file of the wrong shape makes a reader raise. `reading` turns each into an InputError.
SHAPE_ERRORS = (AttributeError, LookupError, OverflowError, RecursionError, TypeError, ValueError)

_UNDECODED = re.compile("[\udc80-\udcff]")
_NO_EVENT = frozenset({"na", "n/a", "none"})


@dataclass(frozen=True)
class ReadOptions:
    """How to read files. Each field is the command-line option of its name; `format` is --from."""

    format: str | None = None
    encoding: str = "utf-8"
    blank: str | None = None
    text_column: str | None = None
    label_column: str | None = None
    id_column: str | None = None

    def __post_init__(self) -> None:
        if self.blank not in (None, "none", "unlabelled"):
            raise InputError(f"--blank takes none or unlabelled, not {self.blank!r}.")
        try:
            io.TextIOWrapper(io.BytesIO(), self.encoding)
        except LookupError:
            raise InputError(
                f"--encoding {self.encoding} is unknown. Try utf-8, utf-16, cp1252 or gb18030."
            ) from None


class Entry(NamedTuple):
    """One record's line or row (None if it is the whole file), and the call that builds it.

    A fault that `build` raises costs that record. One that the reader raises ends the reading.
    """

    place: str | None
    build: Callable[[], Record]


@dataclass
class Source:
    """A file to read.

    Attributes:
        labelled: false when its texts are wanted, and its labels only if it has them.
        memo: what readers have learned of whole folders, shared by the files of one reading.
    """

    path: Path
    options: ReadOptions
    labelled: bool = True
    memo: dict[Path, Any] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return str(self.path)

    def beside(self, path: Path) -> "Source":
        return Source(path, self.options, self.labelled, self.memo)

    def hold(self) -> None:
        """Get ready to be read more than once."""

    def data(self) -> bytes:
        return self.path.read_bytes()

    def lines(self) -> Iterator[str]:
        """The file's lines, with their endings as they were saved."""
        with self.path.open("rb") as stream:
            yield from self._decode(stream)

    def text(self) -> str:
        return "".join(self.lines())

    def first_line(self) -> str:
        return next((line for line in self.lines() if line.strip()), "").strip()

    def _decode(self, stream: IO[bytes]) -> Iterator[str]:
        encoding = codecs.lookup(self.options.encoding).name
        text = io.TextIOWrapper(stream, encoding, "surrogateescape", newline="")
        number = 0
        try:
            for number, line in enumerate(text, 1):
                # Zero bytes at the start are how UTF-16 without a byte-order mark reads as UTF-8.
                wide = number == 1 and "\0" in line[:2]
                if wide or (not line.isascii() and _UNDECODED.search(line)):
                    raise self._encoding_error(number)
                yield line.removeprefix("\ufeff") if number == 1 else line
        except UnicodeError:
            raise self._encoding_error(number + 1) from None
        finally:
            if not stream.closed:
                text.detach()

    def _encoding_error(self, line: int) -> InputError:
        return InputError(
            f"{self.name}, line {line}: this is not {self.options.encoding} text. Save it as "
            "UTF-8, or name its encoding: --encoding cp1252, utf-16 or gb18030, for example."
        )


class StandardInput(Source):
    """Lines that can be read only once, apart from a look at the first."""

    name = "standard input"

    def hold(self) -> None:
        head, rest = self._stream
        head.extend(rest)

    def data(self) -> bytes:
        return sys.stdin.buffer.read()

    @cached_property
    def _stream(self) -> tuple[list[str], Iterator[str]]:
        head, rest = [], self._decode(sys.stdin.buffer)
        for line in rest:
            head.append(line)
            if line.strip():
                break
        return head, rest

    def lines(self) -> Iterator[str]:
        return chain(*self._stream)


Reader = Callable[[Source], Iterator[Entry]]


def means_no_event(label: str) -> bool:
    """Whether a label is the name that papers and spreadsheets give to "no event"."""
    return label.strip().casefold() in _NO_EVENT


def plain_name(name: str) -> str:
    """A name without the differences of case, spacing and punctuation that people type."""
    return re.sub(r"[\W_]+", "", name).casefold()


def free_key(name: str, taken: Container[str] = ()) -> str:
    """A key for a user's own field that no reader of records will take for something else."""
    while name in KEYS or name in taken:
        name += "_"
    return name


def readable(file_name: str) -> str:
    """A file's name as text that can be saved, even if the system couldn't decode it."""
    return _UNDECODED.sub("\ufffd", file_name)


def unix_lines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")

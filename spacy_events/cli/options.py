"""Options that several commands share."""

import inspect
import sys
from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any, NamedTuple

from tqdm import tqdm
from typer import Option

from ..corpus.reading import OnInvalid, ReadOptions
from ..errors import InputError

Lang = Annotated[str, Option(help="The texts' language, such as en, zh or de.")]
GpuId = Annotated[int, Option(help="The GPU to use, or -1 for the CPU.")]


class Faults:
    """Reports each bad record as it comes, and counts them."""

    def __init__(self) -> None:
        self.count = 0

    def __call__(self, error: InputError) -> None:
        self.count += 1
        tqdm.write(f"Left out: {error}", file=sys.stderr)


class Reading(NamedTuple):
    options: ReadOptions
    on_invalid: OnInvalid


def _reading(
    format: Annotated[
        str | None, Option("--from", help="The format, where the file's shape leaves doubt.")
    ] = None,
    encoding: Annotated[str, Option(help="The files' text encoding.")] = "utf-8",
    blank: Annotated[
        str | None, Option(help="What a blank label means: none (no event) or unlabelled.")
    ] = None,
    text_column: Annotated[str | None, Option(help="A table's column of texts.")] = None,
    label_column: Annotated[str | None, Option(help="A table's column of labels.")] = None,
    id_column: Annotated[str | None, Option(help="A table's column of ids.")] = None,
    skip_invalid: Annotated[
        bool, Option("--skip-invalid", help="Report bad records and go on without them.")
    ] = False,
) -> Reading:
    options = ReadOptions(format, encoding, blank, text_column, label_column, id_column)
    return Reading(options, Faults() if skip_invalid else None)


def reads_corpora(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the options for reading files, which it takes together as `reading`."""
    shared = inspect.signature(_reading).parameters
    own = [p for p in inspect.signature(command).parameters.values() if p.name != "reading"]

    @wraps(command)
    def with_reading(**arguments: Any) -> None:
        reading = _reading(**{name: arguments.pop(name) for name in shared})
        command(**arguments, reading=reading)
        if isinstance(reading.on_invalid, Faults) and reading.on_invalid.count:
            print(f"Invalid records left out: {reading.on_invalid.count}.", file=sys.stderr)

    parameters = [p.replace(kind=p.KEYWORD_ONLY) for p in (*own, *shared.values())]
    with_reading.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    with_reading.__annotations__ = {p.name: p.annotation for p in parameters}
    return with_reading

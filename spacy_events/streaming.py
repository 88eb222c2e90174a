"""Running extraction over a stream of any length, in order: here, in processes, or on Ray."""

import json
import logging
import multiprocessing
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from functools import lru_cache, partial
from itertools import chain, islice
from pathlib import Path
from typing import Any

import torch
from spacy.language import Language

from . import ENGLISH
from .corpus.reading import OnInvalid
from .corpus.records import Record
from .errors import InputError
from .extraction import annotate
from .pipelines import load_pipeline, locate

Batch = list[Record]
Results = list[Record | InputError]

_CHARACTERS_PER_BATCH = 100_000
_BATCHES_PER_RAY_ROUND = 500

_in_this_process: dict[str, Language] = {}


def extract(
    records: Iterable[Record],
    pipeline: str | Path | Language = ENGLISH,
    *,
    overwrite: bool = False,
    n_process: int = 1,
    ray: str | None = None,
    on_invalid: OnInvalid = None,
) -> Iterator[Record]:
    """Records with the pipeline's predictions added, in order and in constant memory.

    A record that can't be done raises an InputError, or goes to `on_invalid`. `ray` is the address
    of a Ray cluster, on whose machines the pipeline must be found under the same name.
    """
    nlp = pipeline if isinstance(pipeline, Language) else load_pipeline(pipeline)
    batches = _batches(records)
    if ray is not None:
        name = pipeline if isinstance(pipeline, str | Path) else nlp.path
        results = _on_ray(batches, _portable(name), ray, overwrite)
    elif n_process > 1:
        results = _in_processes(batches, nlp, n_process, overwrite)
    else:
        results = (annotate(batch, nlp, overwrite=overwrite) for batch in batches)
    for result in chain.from_iterable(results):
        if not isinstance(result, InputError):
            yield result
        elif on_invalid is None:
            raise result
        else:
            on_invalid(result)


def _batches(records: Iterable[Record]) -> Iterator[Batch]:
    batch, size = [], 0
    for record in records:
        batch.append(record)
        size += len(record["text"]) + 20
        if size >= _CHARACTERS_PER_BATCH:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _start_process(nlp: Language) -> None:
    torch.set_num_threads(1)
    _in_this_process["nlp"] = nlp


def _annotate_here(batch: Batch, overwrite: bool) -> Results:
    return annotate(batch, _in_this_process["nlp"], overwrite=overwrite)


def _in_processes(
    batches: Iterator[Batch], nlp: Language, n_process: int, overwrite: bool
) -> Iterator[Results]:
    """Workers return records, where `nlp.pipe` would leave rebuilding every Doc to the parent."""
    context = multiprocessing.get_context()
    with ProcessPoolExecutor(n_process, context, _start_process, (nlp,)) as pool:
        waiting: deque[Future[Results]] = deque()
        for batch in batches:
            waiting.append(pool.submit(_annotate_here, batch, overwrite))
            if len(waiting) > 2 * n_process:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()


def _portable(pipeline: str | Path | None) -> str:
    """A name for the pipeline that holds in another working folder, or on another machine."""
    if pipeline is None:
        raise InputError("To run on Ray, save the pipeline and give its folder or package name.")
    name = locate(pipeline)
    if name == ENGLISH:
        return "english"
    return str(Path(name).resolve()) if Path(name).exists() else name


_load_once: Callable[[str], Language] = lru_cache(maxsize=1)(load_pipeline)


def _annotate_row(row: dict[str, Any], *, name: str, overwrite: bool) -> dict[str, Any]:
    """Records travel as JSON, since Ray's columns would change their keys and types."""
    results = annotate(json.loads(row["batch"]), _load_once(name), overwrite=overwrite)
    return {"n": row["n"], "batch": json.dumps(results, default=str)}


def _on_ray(
    batches: Iterator[Batch], name: str, address: str, overwrite: bool
) -> Iterator[Results]:
    try:
        import ray
    except ImportError as error:
        raise InputError("--ray needs the `ray` extra: pip install '.[ray]'") from error
    try:
        ray.init(
            address, ignore_reinit_error=True, log_to_driver=False, logging_level=logging.ERROR
        )
    except (ConnectionError, ValueError) as error:
        raise InputError(f"Can't reach Ray at {address!r}: {error}") from error
    ray.data.DataContext.get_current().enable_progress_bars = False
    work = partial(_annotate_row, name=name, overwrite=overwrite)
    while some := list(islice(batches, _BATCHES_PER_RAY_ROUND)):
        rows = [{"n": n, "batch": json.dumps(batch)} for n, batch in enumerate(some)]
        done = ray.data.from_items(rows, override_num_blocks=len(rows)).map(work).take_all()
        for row in sorted(done, key=lambda row: row["n"]):
            yield [InputError(r) if isinstance(r, str) else r for r in json.loads(row["batch"])]

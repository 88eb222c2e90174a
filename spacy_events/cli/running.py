"""The commands that run a pipeline: `extract` and `evaluate`."""

import json
import sys
from pathlib import Path
from typing import Annotated

from tqdm import tqdm
from typer import Argument, Option

from .. import evaluation, streaming
from ..corpus.reading import read_texts
from ..errors import InputError
from ..files import staged
from ..pipelines import load_pipeline
from ..views.rows import Rows
from ..views.scores import format_scores, write_errors
from .data import Data
from .options import Faults, GpuId, Reading, reads_corpora

_PIPELINE_HELP = "A pipeline's folder or package name, or `english`."


@reads_corpora
def extract(
    inputs: Annotated[list[Path], Argument(help="Files, folders, or - for standard input.")],
    pipeline: Annotated[str, Option(help=_PIPELINE_HELP)] = "english",
    output: Annotated[
        Path | None,
        Option("--output", "-o", help="A .jsonl, .spacy, .csv, .xlsx, .graphml or .html file."),
    ] = None,
    rows: Annotated[Rows, Option(help="What a table has one row for.")] = "reports",
    overwrite: Annotated[
        bool, Option("--overwrite", help="Predict afresh what the input already annotates.")
    ] = False,
    n_process: Annotated[int, Option(min=1, help="How many processes to use.")] = 1,
    ray: Annotated[str | None, Option(help="A Ray cluster's address, or `local`.")] = None,
    gpu_id: GpuId = -1,
    *,
    reading: Reading,
) -> None:
    """Find the event types, events and causal links in some texts."""
    if output is not None and any(output.resolve() == path.resolve() for path in inputs):
        raise InputError(f"{output} is also an input. Write to another file.")
    if gpu_id >= 0 and (n_process > 1 or ray):
        raise InputError("--gpu-id runs in one process. Leave out --n-process and --ray.")
    if rows != "reports" and output is None:
        raise InputError(f"--rows {rows} needs a table. Add -o with a .csv or .xlsx file.")
    nlp = load_pipeline(pipeline, gpu_id=gpu_id)
    faults = Faults()
    records = streaming.extract(
        read_texts(inputs, reading.options, on_invalid=faults),
        nlp,
        overwrite=overwrite,
        n_process=n_process,
        ray=ray,
        on_invalid=faults,
    )
    if output is None and sys.stdout.isatty():
        from ..views.terminal import print_records

        print_records(records, sys.stdout)
    elif output is None:
        for record in tqdm(records, unit=" reports", disable=None):
            sys.stdout.buffer.write(json.dumps(record, ensure_ascii=False).encode() + b"\n")
    else:
        from ..views.outputs import write_output

        counted = tqdm(records, unit=" reports", disable=None)
        write_output(counted, output, rows=rows, lang=nlp.lang or "en")
        print(f"Wrote {output}.", file=sys.stderr)
    if faults.count:
        print(f"Records left out: {faults.count}. The rest were done.", file=sys.stderr)
        sys.exit(0 if reading.on_invalid else 1)


@reads_corpora
def evaluate(
    pipeline: Annotated[str, Argument(help=_PIPELINE_HELP)],
    data: Data,
    gold_events: Annotated[
        bool, Option("--gold-events", help="Give the pipeline the data's sentences and events.")
    ] = False,
    count_repeats: Annotated[
        bool, Option("--count-repeats", help="A type twice in a sentence counts twice.")
    ] = False,
    output: Annotated[
        Path | None, Option("--output", "-o", help="Save the scores as JSON.")
    ] = None,
    errors: Annotated[
        Path | None, Option(help="Save the errors to a .csv, .xlsx or .jsonl file.")
    ] = None,
    gpu_id: GpuId = -1,
    *,
    reading: Reading,
) -> None:
    """Score a pipeline on annotated data."""
    scores, wrong = evaluation.evaluate(
        pipeline,
        data,
        gold_events=gold_events,
        count_repeats=count_repeats,
        options=reading.options,
        on_invalid=reading.on_invalid,
        gpu_id=gpu_id,
    )
    print(format_scores(scores), end="")
    if output is not None:
        with staged(output) as draft:
            draft.write_text(json.dumps(scores, ensure_ascii=False, indent=2), encoding="utf-8")
    if errors is not None:
        write_errors(wrong, errors)

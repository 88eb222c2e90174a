"""The commands that lead to a pipeline: `config`, `concepts` and `train`."""

import json
import sys
from pathlib import Path
from typing import Annotated

from spacy.cli._util import parse_config_overrides
from typer import Argument, Context, Option

from spacy_theed.concepts import concepts_to_json, find_concepts

from .. import training
from ..config import make_config
from ..corpus.reading import read_records
from ..corpus.records import record_labels
from ..files import staged
from ..views.scores import format_scores
from .data import Data
from .options import GpuId, Lang, Reading, reads_corpora

Preset = Annotated[str, Option(help="fast (CPU), accurate (GPU) or paper.")]
Components = Annotated[
    str, Option(help="Train only these, with commas between: theed, event_finder, causal.")
]
Pretrained = Annotated[
    str | None, Option(help="A hub model or folder to start from, in place of the language's.")
]
Base = Annotated[
    str | None, Option(help="A pipeline, or `english`, to supply what the data doesn't annotate.")
]
Graph = Annotated[Path | None, Option(help="An IsA graph in Probase's format.")]


def _names(listed: str) -> list[str]:
    return listed.replace(",", " ").split()


@reads_corpora
def config(
    data: Data,
    output: Annotated[Path, Option("--output", "-o", help="Where to write the config.")],
    lang: Lang = "en",
    preset: Preset = "fast",
    components: Components = "",
    pretrained: Pretrained = None,
    base: Base = None,
    *,
    reading: Reading,
) -> None:
    """Write a `spacy train` config with the components that the data annotates."""
    records = list(read_records(data, reading.options, on_invalid=reading.on_invalid))
    made = make_config(
        records,
        lang=lang,
        preset=preset,
        components=_names(components),
        pretrained=pretrained,
        base=base,
    )
    with staged(output) as draft:
        made.to_disk(draft, interpolate=False)
    print(f"Wrote {output}, for {', '.join(made['nlp']['pipeline'])}.", file=sys.stderr)


@reads_corpora
def train(
    context: Context,
    data: Annotated[list[str], Argument(help="Annotated files or folders.", show_default=False)],
    output: Annotated[Path, Option("--output", "-o", help="The folder for the pipeline.")],
    dev: Annotated[
        list[Path] | None, Option(help="Dev data. Without it, a share is held out.")
    ] = None,
    lang: Lang = "en",
    preset: Preset = "fast",
    components: Components = "",
    pretrained: Pretrained = None,
    base: Base = None,
    concepts: Annotated[Path | None, Option(help="A concepts.json of your own.")] = None,
    graph: Graph = None,
    gpu_id: GpuId = -1,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace an earlier model.")] = False,
    *,
    reading: Reading,
) -> None:
    """Train a pipeline. Any setting of the config can follow, as --section.key VALUE."""
    words = [*data, *context.args]
    paths: list[str] = []
    settings: list[str] = []
    for before, word in zip(["", *words], words, strict=False):
        is_value = before.startswith("--") and "=" not in before
        (settings if word.startswith("--") or is_value else paths).append(word)
    overrides = parse_config_overrides(settings, env_var=None)
    overrides |= {f"paths.{k}": str(v) for k, v in (("concepts", concepts), ("graph", graph)) if v}
    scores = training.train(
        paths,
        output,
        dev=dev or (),
        options=reading.options,
        on_invalid=reading.on_invalid,
        gpu_id=gpu_id,
        overwrite=overwrite,
        overrides=overrides,
        lang=lang,
        preset=preset,
        components=_names(components),
        pretrained=pretrained,
        base=base,
    )
    print(f"Scores on the dev data:\n\n{format_scores(scores)}")
    best = json.dumps(str(output / training.BEST), ensure_ascii=False)
    print(f"Load it with:\n\n    nlp = spacy.load({best})")


def concepts(
    labels: Annotated[list[str], Argument(help="Event types, or annotated files that have them.")],
    graph: Graph = None,
    output: Annotated[Path | None, Option("--output", "-o", help="Save them, to edit.")] = None,
) -> None:
    """Show the concepts that THEED would use for some event types."""
    files = [label for label in labels if Path(label).suffix and Path(label).exists()]
    names = [label for label in labels if label not in files]
    names += sorted({label for record in read_records(files) for label in record_labels(record)})
    found = find_concepts(names, graph=graph)
    if output is not None:
        with staged(output) as draft:
            text = json.dumps(concepts_to_json(found), ensure_ascii=False, indent=2)
            draft.write_text(text + "\n", encoding="utf-8")
    for label, both in concepts_to_json(found).items():
        print(label)
        for direction, phrases in both.items():
            print(f"  {direction}: {', '.join(phrases) or '(none: the name is used)'}")

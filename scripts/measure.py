"""Train a preset on a public corpus with several seeds, and print its scores.

python scripts/measure.py cec --seeds 3
python scripts/measure.py eventstoryline-topics    # the five folds, pooled
python scripts/measure.py maven --split dev --set components.theed.model.word_level=0.9
"""

import json
from pathlib import Path
from typing import Annotated, Any

import corpora
import typer
from experiments import configure, fit, markdown, percent, read, save
from spacy.cli._util import parse_config_overrides

from spacy_events.evaluation import score_pipeline
from spacy_events.pipelines import use_device
from spacy_events.scoring import Tally


def pooled_figures(folds: list[dict[str, Any]]) -> dict[str, float]:
    """The F1 scores of one run, or of the predictions of several folds together."""
    figures = {k: v for k, v in folds[0].items() if k.endswith(("_f", "_evidence"))}
    for name in ("links", "undirected_links"):
        tables = [fold[key] for fold in folds if (key := f"{name}_per_distance") in fold]
        for suffix, groups in {
            "": ("within", "across"),
            "_within": ("within",),
            "_across": ("across",),
        }.items():
            rows = [table[group] for table in tables for group in groups if group in table]
            if rows:
                counts = (sum(row[field] for row in rows) for field in Tally._fields)
                figures[f"{name}{suffix}_f"] = Tally(*counts).f
    return figures


def has_more(records: list[dict[str, Any]]) -> bool:
    """Whether giving a pipeline these records' sentences and events could change a score."""
    return any(record.get("links") or len(record.get("sentences") or ()) > 1 for record in records)


def main(
    corpus: str,
    preset: str = "fast",
    seeds: int = 1,
    first_seed: int = 0,
    split: str = "test",
    components: str = "",
    pretrained: str | None = None,
    settings: Annotated[list[str] | None, typer.Option("--set", help="section.key=value")] = None,
    copies: Path = Path("assets"),
    gpu: int = -1,
    output: Path | None = None,
) -> None:
    names = [name for name in corpora.CORPORA if name[:-2] == corpus] or [corpus]
    folds = [corpora.ready(name, copies) for name in names]
    use_device(gpu)
    overrides = parse_config_overrides([f"--{setting}" for setting in settings or ()])
    chosen = components.split(",") if components else folds[0].components
    runs: list[dict[str, Any]] = []
    for seed in range(first_seed, first_seed + seeds):
        scores: dict[str, list[dict[str, Any]]] = {}
        seconds = 0.0
        for fold in folds:
            config = configure(
                fold,
                {**overrides, "system.seed": seed},
                preset=preset,
                components=chosen,
                pretrained=pretrained,
            )
            nlp, took = fit(config, gpu)
            seconds += took / len(folds)
            records = read(fold, ("train", "dev", "test").index(split))
            for name, given in ("raw text", False), ("gold events", True):
                if has_more(records) if given else not config["corpora"]["dev"]["gold_events"]:
                    found = score_pipeline(
                        nlp, records, gold_events=given, count_repeats=fold.count_repeats
                    )
                    scores.setdefault(name, []).append(found[0])
        runs.append({"seconds": seconds} | {name: pooled_figures(s) for name, s in scores.items()})
        print(json.dumps(runs[-1]), flush=True)
    rows = [
        (key, name, percent(*(run[name].get(key, 0.0) for run in runs)))
        for name in scores
        for key in runs[0][name]
    ]
    print(markdown((f"{corpus}, {preset}", "given", split), rows))
    print("Processor seconds for each training:", *(round(run["seconds"]) for run in runs))
    if output:
        save(output, runs)


if __name__ == "__main__":
    typer.run(main)

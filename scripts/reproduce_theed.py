"""The THEED paper's Tables 5 to 7 and its sweep of λ, on the paper preset.

Writes theed.md and theed-lambda.png. Finished runs are kept in theed.json, and not run again.
"""

import json
from pathlib import Path
from typing import Any

import corpora
import typer
from experiments import configure, fit, markdown, percent, read, save
from matplotlib.figure import Figure
from remembered_tags import remember_tags

from spacy_events.evaluation import score_pipeline
from spacy_events.pipelines import use_device

_MODEL, _INIT = "components.theed.model", "initialize.components.theed"


def _lambda(value: float) -> dict[str, Any]:
    return {f"{_MODEL}.word_level": value}


def _concepts(source: str) -> dict[str, Any]:
    return {f"{_INIT}.concepts": {"@misc": f"spacy_theed.{source}_concepts.v1"}}


# Name → its overrides, and the paper's F1 on ACE 2005.
ABLATIONS = {
    "THEED": ({}, 74.7),
    "without concepts": (_concepts("name"), 72.3),
    "without confidences": ({f"{_INIT}.confidence": "uniform"}, 73.1),
    "only word level": (_lambda(1.0), 72.2),
    "only context level": (_lambda(0.0), 72.6),
    "only superordinate concepts": ({f"{_MODEL}.directions": ["superordinate"]}, 73.1),
    "only subordinate concepts": ({f"{_MODEL}.directions": ["subordinate"]}, 72.7),
    "prototype triggers": (_concepts("trigger"), 73.8),
}
_IN_THE_TABLES = {0.0: "only context level", 0.3: "THEED", 1.0: "only word level"}


def main(
    corpus: str,
    folder: Path,
    epochs: int = 6,
    lambdas: str = "0,0.3,0.7,1",
    copies: Path = Path("assets"),
    gpu: int = -1,
) -> None:
    use_device(gpu)
    found, path = corpora.ready(corpus, copies), folder / "theed.json"
    results = json.loads(path.read_text("utf-8")) if path.exists() else {}
    sweep = {v: _IN_THE_TABLES.get(v, f"λ {v}") for v in map(float, lambdas.split(","))}
    runs = {name: _lambda(value) for value, name in sweep.items() if name not in ABLATIONS}
    for name, overrides in ({name: run[0] for name, run in ABLATIONS.items()} | runs).items():
        if name not in results:
            settings = {"training.max_epochs": epochs, **overrides}
            config = configure(found, settings, preset="paper", components=["theed"])
            nlp, _ = fit(remember_tags(config), gpu)
            test = score_pipeline(nlp, read(found, 2), count_repeats=found.count_repeats)[0]
            results[name] = {key: test[f"types_{key}"] for key in "prf"}
            results[name]["dev"] = nlp.meta["performance"]["types_f"]
            save(path, results)
    rows = [
        (name, *(percent(results[name][key]) for key in "prf"), published)
        for name, (_, published) in ABLATIONS.items()
    ]
    table = markdown(("model", "P", "R", "F1", "the paper's F1 on ACE 2005"), rows)
    save(folder / "theed.md", table)
    print(table)
    figure = Figure(figsize=(5, 3), layout="constrained")
    axes = figure.subplots()
    for key, label in ("dev", "dev"), ("f", "test"):
        axes.plot(list(sweep), [100 * results[n][key] for n in sweep.values()], "o-", label=label)
    axes.set(xlabel="λ, the share of the word level", ylabel="micro F1")
    axes.legend()
    figure.savefig(folder / "theed-lambda.png", dpi=120)


if __name__ == "__main__":
    typer.run(main)

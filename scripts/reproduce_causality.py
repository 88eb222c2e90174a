"""The causality paper's baselines and ablations on CEC with gold events, under both protocols.

Writes causality.md. Finished runs are kept in causality.json, and not run again.
"""

import json
from math import comb
from pathlib import Path
from typing import Any

import corpora
import typer
from experiments import configure, fit, markdown, percent, read, save
from remembered_tags import remember_tags
from spacy import registry

from spacy_causal.candidates import Candidates, Events
from spacy_events.corpus.records import Record
from spacy_events.evaluation import score_pipeline
from spacy_events.pipelines import use_device
from spacy_events.scoring import Tally

CEC = corpora.find("cec")

MODELS: dict[str, tuple[str, dict[str, Any]]] = {
    "CNN": ("CNN", {}),
    "Siamese BiLSTM": ("SiameseBiLSTM", {}),
    "MCNN": ("MCNN", {}),
    "MCGRU": ("MCGRU", {"representations": []}),
    "+ tensor": ("MCGRU", {"representations": ["tensor"]}),
    "+ interactive": ("MCGRU", {"representations": ["tensor", "interactive"]}),
    "+ gated": ("MCGRU", {"representations": ["tensor", "interactive", "gated"]}),
}
PROTOCOLS: dict[str, dict[str, Any]] = {
    "annotated pairs": {
        "components.causal.candidates": {"@misc": "annotated_pairs"},
        "components.causal.directed": False,
        "components.causal.keep_negatives": 1.0,
    },
    "all pairs": {},
}


def related(record: Record) -> set[frozenset[tuple[int, int]]]:
    """The pairs of triggers that the corpus gives any relation."""
    at = {event["id"]: (event["start"], event["end"]) for event in record["events"]}
    return {frozenset((at[link["cause"]], at[link["effect"]])) for link in record["links"]}


@registry.misc("annotated_pairs")
def annotated_pairs() -> Candidates:
    pairs_in = {record["text"]: related(record) for i in range(3) for record in read(CEC, i)}

    def candidates(events: Events) -> Any:
        keys = zip(events.docs.tolist(), events.mentions, strict=True)
        number = {(doc, mention[:2]): i for i, (doc, mention) in enumerate(keys)}
        pairs = (
            [number.get((i, trigger)) for trigger in pair]
            for i, doc in enumerate(events.words.docs)
            for pair in pairs_in[doc.text]
        )
        return [pair for pair in pairs if len(pair) == 2 and None not in pair]

    return candidates


def figures(scores: dict[str, Any], n_pairs: int) -> dict[str, float]:
    """Accuracy over the pairs, of which a reversed link spoils one, with P, R and F1."""
    exact, either = (
        Tally(*(sum(row[field] for row in scores[key].values()) for field in Tally._fields))
        for key in ("links_per_distance", "undirected_links_per_distance")
    )
    wrong = either.found + either.gold - either.right - exact.right
    return {"accuracy": 1 - wrong / n_pairs, "p": exact.p, "r": exact.r, "f": exact.f}


def main(folder: Path, epochs: int = 6, copies: Path = Path("assets"), gpu: int = -1) -> None:
    corpora.ready("cec", copies)
    use_device(gpu)
    path, test = folder / "causality.json", read(CEC, 2)
    results = json.loads(path.read_text("utf-8")) if path.exists() else {}
    n_pairs = {
        "annotated pairs": sum(len(related(record)) for record in test),
        "all pairs": sum(comb(len(record["events"]), 2) for record in test),
    }
    for protocol, overrides in PROTOCOLS.items():
        for name, (architecture, settings) in MODELS.items():
            if name not in results.setdefault(protocol, {}):
                settings_now = {"training.max_epochs": epochs, **overrides}
                config = configure(CEC, settings_now, preset="paper", components=["causal"])
                block = config["components"]["causal"]
                block["model"] = {
                    "@architectures": f"spacy_causal.{architecture}.v1",
                    "tok2vec": block["model"]["tok2vec"],
                    **settings,
                }
                nlp, _ = fit(remember_tags(config), gpu)
                scores = score_pipeline(nlp, test, gold_events=True)[0]
                results[protocol][name] = figures(scores, n_pairs[protocol])
                save(path, results)
    rows = [
        (f"{protocol} ({n_pairs[protocol]:,})", name, *map(percent, found.values()))
        for protocol, models in results.items()
        for name, found in models.items()
    ]
    table = markdown(("protocol", "model", "accuracy", "P", "R", "F1"), rows)
    save(folder / "causality.md", table)
    print(table)


if __name__ == "__main__":
    typer.run(main)

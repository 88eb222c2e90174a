"""Rebuild the bundled English pipeline. Each stage is kept in the work folder, and not run again.

The components train one after another, so that `causal` learns on the finder's own events.
"""

import random
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Annotated, Any

import corpora
import english_data as data
import spacy
import typer
from experiments import fit, read
from score_english import score_english, sentences_with_links
from spacy.cli._util import parse_config_overrides
from spacy.language import Language
from spacy.util import load_model_from_config

from spacy_events import ENGLISH, make_config, read_records
from spacy_events.adapter import shim_of
from spacy_events.config import COMPONENTS, read_preset
from spacy_events.corpus.convert import write_records
from spacy_events.corpus.records import Record
from spacy_events.files import staged
from spacy_events.training import with_overrides

Splits = tuple[list[Record], list[Record]]

SETTINGS: dict[str, dict[str, Any]] = {
    "theed": {},
    "event_finder": {
        "components.event_finder.adversarial": 0.0,
        "training.max_epochs": 8,
    },
    "causal": {
        "components.causal.candidates.max_sentences": 1,
        "components.causal.candidates.max_events": 10,
        "components.causal.model.@architectures": "spacy_causal.PairScorer.v1",
        "components.causal.model.tok2vec.width": 96,
        "components.causal.model.tok2vec.dilations": [1, 2, 4],
        "components.causal.model.tok2vec.word_dropout": 0.05,
        "training.max_epochs": 12,
    },
}
META = {
    "name": "events_sm",
    "version": "0.1.0",
    "description": "Event types, events and causal links in English text. See README.md.",
    "license": "CC BY-SA 4.0",
    "requirements": ["spacy-events>=0.1.0"],
}
_DEV_STEP = 10
_MISSED = 0.1
_FINDER_EAGERNESS = 1.0
"""A missed event costs a link, while an extra one costs little."""
_SENTENCE_F_ON_DEV = 0.735
"""The cut-off that is best for exact links leaves too many causal sentences with none."""


def _split(records: Sequence[Record]) -> Splits:
    return [r for i, r in enumerate(records) if i % _DEV_STEP], list(records[::_DEV_STEP])


def prepare(folder: Path) -> None:
    """Write every source in the pipeline's own scheme."""
    parser = spacy.load("en_core_web_md", exclude=["ner"])
    rng = random.Random(0)

    def parse(records: Sequence[Record]) -> list[Any]:
        return list(parser.pipe(record["text"] for record in records))

    paths = sorted(Path("corpus", "written").glob("*.txt"))
    plain = read_records(sorted(Path("corpus", "plain").glob("*.jsonl")))
    items = (record for path in paths for record in data.read_written(path))
    written, written_dev = _split(list(data.unlike(items, plain)))
    maven = read(corpora.find("maven"), 0)
    maven_docs = parse(maven)
    doubtful = data.event_words(written)
    nouns = doubtful | data.event_words(maven)
    clauses = read(corpora.find("cnc"), 0)
    cnc_docs = parse(clauses)
    cnc = [data.on_head_words(r, doc, nouns) for r, doc in zip(clauses, cnc_docs, strict=True)]
    words = data.words_by_tag([*written, *maven], [*parse(written), *maven_docs])
    copies = data.swapped(written, parser, words, rng)
    stories = [
        {"text": record["text"], "events": record["events"], "events_cover": record["events_cover"]}
        for split in range(3)
        for record in read(corpora.find("eventstoryline-topics-0"), split)
    ]
    cnc_events = [data.with_all_verbs(r, d, nouns) for r, d in zip(cnc, cnc_docs, strict=True)]
    typed, typed_dev = _split(
        [
            data.with_all_verbs(record, doc, doubtful, label=data.UNTYPED)
            for record, doc in zip(maven, maven_docs, strict=True)
        ]
    )
    cnc_train, cnc_dev = _split(cnc)
    untyped = [*stories, *_split(cnc_events)[0], *written, *copies[0]]
    files = {
        "event_finder-train": [*typed, *data.with_types(untyped, spacy.load(folder / "theed"))],
        "event_finder-dev": [*typed_dev[::3], *written_dev],
        "links-train": [*written, *copies[0], *copies[1], *cnc_train],
        "links-dev": [*written_dev, *cnc_dev],
    }
    for name, records in files.items():
        write_records(records, folder / f"{name}.jsonl")


def causal_data(folder: Path) -> None:
    finder, rng = spacy.load(folder / "event_finder"), random.Random(0)
    lower_cutoff(finder, "event_finder", _FINDER_EAGERNESS)
    signals = data.signal_words(read_records([folder / "links-train.jsonl"]))
    for split in "train", "dev":
        records = list(read_records([folder / f"links-{split}.jsonl"]))
        docs = finder.pipe(record["text"] for record in records)
        records = [
            data.with_found_events(data.without_signal_ends(record, signals), doc)
            for record, doc in zip(records, docs, strict=True)
        ]
        if split == "train":
            records = [
                data.with_a_miss(r, rng) if r["links"] and rng.random() < _MISSED else r
                for r in records
            ]
        write_records(data.joined(records, rng), folder / f"causal-{split}.jsonl")


def lower_cutoff(nlp: Language, name: str, logits: float) -> None:
    """Let a component find more; `causal`, within a sentence."""
    cutoffs = nlp.get_pipe(name).cfg["cutoffs"]  # type: ignore[attr-defined]
    cutoffs[0] = round(cutoffs[0] - logits, 2)


def train(name: str, paths: Sequence[Path], overrides: dict[str, Any], output: Path) -> None:
    config = make_config(list(read_records(paths[:1])), components=[name])
    config["paths"].update(train=str(paths[0]), dev=str(paths[1]))
    nlp, _ = fit(with_overrides(config, overrides))
    with staged(output) as draft:
        nlp.to_disk(draft)


def assemble(folder: Path, settings: dict[str, dict[str, Any]]) -> Language:
    """One pipeline, with what training added to each table of word pieces folded into it."""
    overrides = {k: v for s in settings.values() for k, v in s.items() if "components." in k}
    config = with_overrides(read_preset("fast"), overrides)
    nlp = load_model_from_config(config, auto_fill=True)
    for name in COMPONENTS:
        trained = spacy.load(folder / name).get_pipe(name)
        pipe: Any = nlp.get_pipe(name)
        pipe.from_bytes(trained.to_bytes(exclude=["vocab"]), exclude=["vocab"])  # type: ignore[attr-defined]
        pipe.cfg["labels"] = ["" if k == data.UNTYPED else k for k in pipe.cfg["labels"]]
        shim = shim_of(pipe.model.get_ref("tok2vec"))
        state = {**shim.module.state_dict(), "embed.table": shim.module.embed.folded()}
        del state["embed.shifts"]
        state["embed.slots"] = state["embed.slots"] * 0
        shim.create(**{**shim.cfg, "n_tuned": 0}).load_state_dict(state)
    nlp.meta.update(META)
    return nlp


def main(
    folder: Path = Path("training", "english"),
    copies: Path = Path("assets"),
    output: Path = Path(ENGLISH),
    split: str = "test",
    settings: Annotated[list[str] | None, typer.Option("--set", help="section.key=value")] = None,
) -> None:
    extra = parse_config_overrides([f"--{setting}" for setting in settings or ()])
    chosen = {
        name: {**own, **{k: v for k, v in extra.items() if name in k or "training." in k}}
        for name, own in SETTINGS.items()
    }
    for source in "maven", "eventstoryline-topics-0", "cnc":
        corpora.ready(source, copies)

    def trainer(name: str, *paths: Path) -> Callable[[], None]:
        files = paths or [folder / f"{name}-{part}.jsonl" for part in ("train", "dev")]
        return lambda: train(name, files, chosen[name], folder / name)

    maven = corpora.find("maven")
    stages: dict[str, Callable[[], None]] = {
        "theed": trainer("theed", maven.path(0), maven.path(1)),
        "links-dev.jsonl": lambda: prepare(folder),
        "event_finder": trainer("event_finder"),
        "causal-dev.jsonl": lambda: causal_data(folder),
        "causal": trainer("causal"),
    }
    for result, stage in stages.items():
        if not (folder / result).exists():
            stage()
    nlp = assemble(folder, chosen)
    lower_cutoff(nlp, "event_finder", _FINDER_EAGERNESS)
    for _ in range(10):
        if sentences_with_links(nlp, "dev") < _SENTENCE_F_ON_DEV:
            lower_cutoff(nlp, "causal", 0.1)
    nlp.meta["performance"] = score_english(nlp, split)
    with staged(output) as draft:
        nlp.to_disk(draft)
        (draft / "README.md").write_bytes(Path(ENGLISH, "README.md").read_bytes())


if __name__ == "__main__":
    typer.run(main)

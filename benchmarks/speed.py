"""Time the pipelines beside their peers, on one core, through every interface.

    python benchmarks/speed.py [SECTION...]

Sections: types, pipeline, long, commands, transformer, presets. Each runs in a process of its own.
Weights don't change a peer's speed, so the peers are not trained.
"""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from statistics import median
from typing import Annotated, Any

os.environ.update(OMP_NUM_THREADS="1", TOKENIZERS_PARALLELISM="false")
sys.path.insert(0, str(Path(__file__).parent.parent / "scripts"))

import corpora
import spacy
import srsly
import torch
import typer
from experiments import read
from spacy.language import Language
from spacy.training import loop
from spacy.training.initialize import init_nlp
from spacy.util import minibatch
from timing import Texts, Timing, drain, timed, timed_command

from spacy_events import ENGLISH, make_config, render
from spacy_events.config import PRESETS
from spacy_events.corpus.convert import write_records
from spacy_events.languages import PRETRAINED

Run = Callable[[list[str]], object]

USUAL_WORDS = {"fast": 20_000, "paper": 2_000, "accurate": 500}


def report(case: str, subject: str, words: int, timing: Timing, note: str = "") -> None:
    rate = f"{words / timing.seconds:,.0f}" if words else ""
    cells = case, subject, f"{words:,}" if words else "", f"{timing.seconds:.2f}", rate
    print("|", " | ".join((*cells, str(timing.megabytes), note)), "|", flush=True)


def texts(lang: str, unit: str) -> Texts:
    name = "cec" if lang == "zh" else "maven" if unit == "sentences" else "eventstoryline-topics-0"
    records = [record for split in (2, 1, 0) for record in read(corpora.find(name), split)]
    if unit == "reports":
        return Texts([record["text"] for record in records], lang)
    return Texts([r["text"][s["start"] : s["end"]] for r in records for s in r["sentences"]], lang)


def in_bulk(nlp: Language) -> Run:
    return lambda texts: drain(nlp.pipe(texts))


def one_by_one(nlp: Language) -> Run:
    return lambda texts: drain(map(nlp, texts))


def compare(case: str, source: Texts, words: int, runs: dict[str, Run], slow: str = "") -> None:
    """The median of five rounds, in turn and on the same new text. `slow` gets a fiftieth."""
    warm_up = source.take(words)[0]
    rounds: dict[str, list[tuple[float, int, Timing]]] = {name: [] for name in runs}
    for name, run in runs.items():
        run(warm_up[:8] if name == slow else warm_up)
    for _ in range(5):
        shared, small = source.take(words), source.take(words // 50)
        for name, run in runs.items():
            batch, n = small if name == slow else shared
            timing = timed(lambda: run(batch))  # noqa: B023
            rounds[name].append((n / timing.seconds, n, timing))
    ours = median(rate for rate, _, _ in next(iter(rounds.values())))
    for i, (name, found) in enumerate(rounds.items()):
        rate, n, timing = sorted(found)[2]
        report(case, name, n, timing, f"ours is {ours / rate:.1f} times as fast" if i else "")


def textcat(labels: tuple[str, ...], nlp: Language, **config: Any) -> Language:
    pipe: Any = nlp.add_pipe("textcat_multilabel", config=config)
    for label in labels:
        pipe.add_label(label)
    nlp.initialize()
    return nlp


def types() -> None:
    from transformers import AutoModelForSequenceClassification, AutoTokenizer

    ours = spacy.load(ENGLISH, exclude=["event_finder", "causal"])
    labels = ours.pipe_labels["theed"]
    peer = textcat(tuple(labels), spacy.blank("en"))
    name = "google-bert/bert-base-uncased"
    tokenizer = AutoTokenizer.from_pretrained(name)
    model = AutoModelForSequenceClassification.from_pretrained(name, num_labels=len(labels))

    @torch.inference_mode()
    def bert(texts: list[str]) -> None:
        for batch in minibatch(sorted(texts, key=len), 8):
            model(**tokenizer(batch, padding=True, return_tensors="pt"))

    source = texts("en", "sentences")
    runs = {"`fast` THEED": in_bulk(ours), "`textcat_multilabel`": in_bulk(peer), "BERT-base": bert}
    compare("types, `nlp.pipe`", source, 60_000, runs, slow="BERT-base")
    runs = {"`fast` THEED": one_by_one(ours), "`textcat_multilabel`": one_by_one(peer)}
    compare("types, `nlp(sentence)`", source, 20_000, runs)


def pipeline() -> None:
    pipelines = {"English pipeline": spacy.load(ENGLISH)}
    pipelines["`en_core_web_sm`"] = spacy.load("en_core_web_sm")
    for case, unit, words, way in (
        ("`nlp.pipe`, reports", "reports", 30_000, in_bulk),
        ("`nlp.pipe`, sentences", "sentences", 20_000, in_bulk),
        ("`nlp(sentence)`", "sentences", 5_000, one_by_one),
    ):
        compare(case, texts("en", unit), words, {k: way(nlp) for k, nlp in pipelines.items()})


def long() -> None:
    spacy.blank("en")
    report(
        "`spacy.load`, after the imports", "English pipeline", 0, timed(lambda: spacy.load(ENGLISH))
    )
    nlp, source = spacy.load(ENGLISH), texts("en", "reports")
    drain(nlp.pipe(source.take(120_000)[0]))
    for case, table in (
        ("one document", {}),
        ("the same, no punctuation", dict.fromkeys(b".!?,\n", " ")),
    ):
        for words in 10_000, 100_000:
            text = " ".join(source.take(words)[0]).translate(table)
            timings = sorted(timed(lambda: nlp(text)) for _ in range(3))  # noqa: B023
            report(case, "English pipeline", len(nlp.make_doc(text)), timings[1])


def commands() -> None:
    source, cli = texts("en", "reports"), ("-m", "spacy_events.cli")
    with tempfile.TemporaryDirectory() as folder:
        path, output = Path(folder, "in.jsonl"), Path(folder, "out.jsonl")
        for words, processes in (1, [1]), (300_000, [1]), (3_000_000, [1, 2]):
            batch, n = source.take(words)
            srsly.write_jsonl(path, ({"text": text} for text in batch))
            for k in processes:
                timing = timed_command(*cli, "extract", path, "-o", output, "--n-process", k)
                report(f"`extract --n-process {k}`", "English pipeline", n, timing)
        records = read(corpora.find("maven"), 0)
        for size in 10_000, 100_000:
            rows = (records[i % len(records)] for i in range(size))
            srsly.write_jsonl(path, ({"text": r["text"], "events": r["events"]} for r in rows))
            report(
                f"`convert`, {size:,} records",
                "",
                0,
                timed_command(*cli, "convert", path, "-o", output),
            )
    for words in 30_000, 300_000:
        batch, n = source.take(words)
        docs = list(spacy.load(ENGLISH).pipe(batch))
        report("`render`", "", n, timed(lambda: render(docs)))  # noqa: B023


def briefly_trained(lang: str, preset: str, name: str, steps: int, **settings: Any) -> Language:
    """A preset after a few steps of spaCy's loop, whose speed is reported."""
    corpus = corpora.find(name)
    records = read(corpus, 0)[: 60 if name == "cec" else 1000]
    config = make_config(records, lang=lang, preset=preset, **settings)
    config["training"].update(max_steps=steps, eval_frequency=steps)
    config["training"]["logger"]["progress_bar"] = None
    with tempfile.TemporaryDirectory() as folder, Path(os.devnull).open("w") as nowhere:
        for split, some in ("train", records), ("dev", read(corpus, 1)[:4]):
            config["paths"][split] = f"{folder}/{split}.jsonl"
            write_records(some, config["paths"][split])
        nlp = init_nlp(config)
        timing = timed(lambda: loop.train(nlp, Path(folder), stdout=nowhere))
        subject = f"`{preset}`, {lang}"
        report("training", subject, (steps + 1) * config["training"]["batcher"]["size"], timing)
        report("`spacy.load`", subject, 0, timed(lambda: spacy.load(f"{folder}/model-last")))
        return spacy.load(f"{folder}/model-last")


def transformer() -> None:
    ours = briefly_trained("en", "accurate", "maven", 4, components=["theed"])
    stock = spacy.blank("en")
    stock.add_pipe("transformer", config={"model": {"name": PRETRAINED["en"].accurate}})
    listener = {
        "@architectures": "spacy-transformers.TransformerListener.v1",
        "pooling": {"@layers": "reduce_mean.v1"},
    }
    model = {"@architectures": "spacy.TextCatEnsemble.v2", "tok2vec": listener}
    textcat(tuple(ours.pipe_labels["theed"]), stock, model=model)
    runs = {"`accurate` THEED": in_bulk(ours), "stock components": in_bulk(stock)}
    for unit in "sentences", "reports":
        compare(f"types, `nlp.pipe`, {unit}", texts("en", unit), 1500, runs)


def preset(lang: str, name: str) -> None:
    steps = {"fast": 100, "paper": 40, "accurate": 6}[name]
    nlp = briefly_trained(lang, name, "cec" if lang == "zh" else "sample", steps)
    sentences, reports = texts(lang, "sentences"), texts(lang, "reports")
    nlp(sentences.take(1)[0][0])
    for case, source, way, sizes in (
        ("`nlp(sentence)`", sentences, one_by_one, [0.5]),
        ("`nlp.pipe`, sentences", sentences, in_bulk, [1, 10]),
        ("`nlp.pipe`, reports", reports, in_bulk, [1, 10]),
    ):
        for size in sizes:
            batch, n = source.take(int(USUAL_WORDS[name] * size))
            report(case, f"`{name}`, {lang}", n, timed(lambda: way(nlp)(batch)))  # noqa: B023


SECTIONS = {f.__name__: f for f in (types, pipeline, long, commands, transformer)}


def main(
    sections: Annotated[list[str] | None, typer.Argument()] = None,
    copies: Path = Path("assets"),
    here: Annotated[str | None, typer.Option(hidden=True)] = None,
) -> None:
    if here is not None:
        SECTIONS[here]() if here in SECTIONS else preset(*here.split("-"))
        return
    for name in "maven", "cec", "eventstoryline-topics-0":
        corpora.ready(name, copies)
    print(
        "| case | subject | words | seconds | words a second | peak MB | |\n" + "| --- " * 7 + "|",
        flush=True,
    )
    presets = [f"{lang}-{name}" for name in PRESETS for lang in ("en", "zh")]
    for section in sections or [*SECTIONS, "presets"]:
        for part in presets if section == "presets" else [section]:
            subprocess.run([sys.executable, __file__, "--here", part], check=True)


if __name__ == "__main__":
    typer.run(main)

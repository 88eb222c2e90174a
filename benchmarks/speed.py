"""Time the pipelines beside their peers, on one core, through every interface.

    python benchmarks/speed.py [SECTION...] [--gpu 0]

Sections: types, pipeline, long, commands, transformer, presets, stream. Each runs in a process of
its own. `--gpu` is for `transformer`.
"""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Annotated

os.environ.update(OMP_NUM_THREADS="1", TOKENIZERS_PARALLELISM="false")
sys.path.insert(0, str(Path(__file__).parent.parent / "scripts"))

import corpora
import spacy
import srsly
import torch
import typer
from comparing import HEADER, Run, compare, in_bulk, one_by_one, report, texts
from experiments import read
from spacy.language import Language
from spacy.training import Example
from spacy.training.batchers import minibatch_by_words
from spacy.util import minibatch
from subjects import briefly_trained, english_pipelines, some_records, stock_transformer, textcat
from thinc.api import Adam, get_current_ops
from timing import Texts, drain, timed, timed_command

from spacy_events import ENGLISH, extract, render
from spacy_events.config import PRESETS
from spacy_events.corpus.examples import make_examples
from spacy_events.languages import PRETRAINED
from spacy_events.pipelines import use_device
from spacy_events.sentences import SPLITTER

CLI = "-m", "spacy_events.cli"
USUAL_WORDS = {"fast": 20_000, "paper": 1_000, "accurate": 500, "stock": 2_000}
STOCK = {"en": "en_core_web_sm", "zh": "zh_core_web_md"}


def types(folder: Path) -> None:
    from transformers import AutoModelForSequenceClassification, AutoTokenizer

    ours = spacy.load(ENGLISH, exclude=["event_finder", "causal"])
    labels = ours.pipe_labels["theed"]
    peer = textcat(labels, spacy.blank("en"))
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


def pipeline(folder: Path) -> None:
    stock = spacy.load(STOCK["en"])
    for name, nlp in english_pipelines(folder).items():
        for case, unit, words, way in (
            ("`nlp.pipe`, reports", "reports", 15_000, in_bulk),
            ("`nlp.pipe`, sentences", "sentences", 10_000, in_bulk),
            ("`nlp(sentence)`", "sentences", 2_500, one_by_one),
        ):
            compare(case, texts("en", unit), words, {name: way(nlp), STOCK["en"]: way(stock)})


def long(folder: Path) -> None:
    spacy.blank("en")
    timing = timed(lambda: spacy.load(ENGLISH))
    report("`spacy.load`, after the imports", "English pipeline", 0, timing)
    source = texts("en", "reports")
    for name, nlp in english_pipelines(folder).items():
        drain(nlp.pipe(source.take(120_000)[0]))
        for case, table in (
            ("one document", {}),
            ("the same, no punctuation", dict.fromkeys(b".!?,\n", " ")),
        ):
            for words in 10_000, 100_000:
                text = " ".join(source.take(words)[0]).translate(table)
                timings = sorted(timed(partial(nlp, text)) for _ in range(3))
                report(case, name, len(nlp.make_doc(text)), timings[1])


def time_extract(subject: str, source: Texts, words: int, folder: Path, *options: object) -> None:
    batch, n = source.take(words)
    srsly.write_jsonl(folder / "in.jsonl", ({"text": text} for text in batch))
    files = folder / "in.jsonl", "-o", folder / "out.jsonl"
    report("`extract`", subject, n, timed_command(*CLI, "extract", *files, *options))


def time_render(subject: str, nlp: Language, source: Texts, words: int) -> None:
    batch, n = source.take(words)
    report("`render`", subject, n, timed(partial(render, list(nlp.pipe(batch)))))


def commands(folder: Path) -> None:
    source = texts("en", "reports")
    for words in 1, 300_000, 3_000_000:
        time_extract("English pipeline", source, words, folder)
    time_extract("the same, two processes", source, 3_000_000, folder, "--n-process", 2)
    for name, size in ("maven", 10_000), ("cec", 300):
        corpus, path = corpora.find(name), folder / "in.jsonl"
        records = read(corpus, 0)
        for n in size, 10 * size:
            rows = (records[i % len(records)] for i in range(n))
            srsly.write_jsonl(path, ({"text": r["text"], "events": r["events"]} for r in rows))
            options = "-o", folder / "out.jsonl", "--lang", corpus.lang
            report(
                f"`convert`, {n:,} records", name, 0, timed_command(*CLI, "convert", path, *options)
            )
    for words in 30_000, 300_000:
        time_render("English pipeline", spacy.load(ENGLISH), source, words)


def training(nlp: Language, examples: dict[str, Example]) -> Run:
    optimizer, splitter = Adam(1e-5), [name for name in nlp.pipe_names if name == SPLITTER]

    def run(texts: list[str]) -> None:
        for batch in minibatch_by_words([examples[text] for text in texts], 600):
            nlp.update(batch, sgd=optimizer, annotates=splitter)

    return run


def transformer(folder: Path) -> None:
    ours = briefly_trained("accurate", "maven", 1, folder, components=["theed"])
    stock = stock_transformer(ours.pipe_labels["theed"], PRETRAINED["en"].accurate)
    pipelines = {"`accurate` THEED": ours, "stock components": stock}
    words = 1000 if get_current_ops().device_type == "cpu" else 20_000
    for case, unit, n, way in (
        ("`nlp.pipe`, sentences", "sentences", words, in_bulk),
        ("`nlp.pipe`, reports", "reports", words, in_bulk),
        ("`nlp(sentence)`", "sentences", words // 5, one_by_one),
    ):
        compare(f"types, {case}", texts("en", unit), n, {k: way(v) for k, v in pipelines.items()})
    records = some_records("maven")
    runs = {
        name: training(nlp, {eg.text: eg for eg in make_examples(records, nlp)})
        for name, nlp in pipelines.items()
    }
    compare("types, `nlp.update`", Texts([r["text"] for r in records], "en"), words // 2, runs)


def preset(lang: str, name: str, folder: Path) -> None:
    """A preset with all three components or, as `stock`, spaCy's own pipeline for the language."""
    if name == "stock":
        nlp, subject = spacy.load(STOCK[lang]), STOCK[lang]
    else:
        steps = {"fast": 150, "paper": 40, "accurate": 10}[name]
        nlp = briefly_trained(name, "cec" if lang == "zh" else "sample", steps, folder)
        subject = f"`{name}`, {lang}"
    sentences, reports, usual = texts(lang, "sentences"), texts(lang, "reports"), USUAL_WORDS[name]
    nlp(sentences.take(1)[0][0])
    for case, source, way, sizes in (
        ("`nlp(sentence)`", sentences, one_by_one, [usual // 2]),
        ("`nlp.pipe`, sentences", sentences, in_bulk, [usual, 10 * usual]),
        ("`nlp.pipe`, reports", reports, in_bulk, [usual, 10 * usual]),
    ):
        for words in sizes:
            batch, n = source.take(words)
            report(case, subject, n, timed(partial(way(nlp), batch)))
    for words in (usual, 10 * usual) if name != "stock" else ():
        time_extract(subject, reports, words, folder, "--pipeline", nlp.path)
        time_render(subject, nlp, reports, words)


def stream(folder: Path) -> None:
    """Peak memory in each part of a million sentences, each with two words never seen before."""

    def records() -> Iterator[dict[str, str]]:
        for i in range(1_000_000):
            yield {"text": f"A fire at plant{i} injured worker{i}."}

    results = extract(records())
    for part in range(1, 6):
        timing = timed(lambda: drain(islice(results, 200_000)))
        report(f"`extract`, up to sentence {part * 200_000:,}", "English pipeline", 0, timing)


SECTIONS = {f.__name__: f for f in (types, pipeline, long, commands, transformer, stream)}


def main(
    sections: Annotated[list[str] | None, typer.Argument()] = None,
    copies: Path = Path("assets"),
    gpu: int = -1,
    here: Annotated[str | None, typer.Option(hidden=True)] = None,
) -> None:
    if here is not None:
        use_device(gpu if here == "transformer" else -1)
        with tempfile.TemporaryDirectory() as folder:
            (SECTIONS.get(here) or partial(preset, *here.split("-")))(Path(folder))
        return
    if unknown := set(sections or ()) - {*SECTIONS, "presets"}:
        raise typer.BadParameter(f"There is no section {unknown.pop()!r}.")
    for name in "maven", "cec", "eventstoryline-topics-0":
        corpora.ready(name, copies)
    print(HEADER, flush=True)
    presets = [f"{lang}-{name}" for lang in STOCK for name in (*PRESETS, "stock")]
    for section in sections or [*SECTIONS, "presets"]:
        for part in presets if section == "presets" else [section]:
            subprocess.run([sys.executable, __file__, "--here", part, f"--gpu={gpu}"], check=True)


if __name__ == "__main__":
    typer.run(main)

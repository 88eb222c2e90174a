"""Texts to time, ways to run a pipeline over them, and the rows of the speed benchmark."""

from collections.abc import Callable
from statistics import median

import corpora
from experiments import read
from spacy.language import Language
from timing import Texts, Timing, drain, timed

Run = Callable[[list[str]], object]

HEADER = "| case | subject | words | seconds | words a second | peak MB | |\n" + "| --- " * 7 + "|"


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

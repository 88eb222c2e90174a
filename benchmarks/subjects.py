"""The pipelines that the speed benchmark times. Weights hardly change speed, so none is trained
for long.
"""

import os
from pathlib import Path
from typing import Any

import corpora
import spacy
from comparing import report
from experiments import read
from spacy.language import Language
from spacy.training import loop
from spacy.training.initialize import init_nlp
from timing import timed

from spacy_events import ENGLISH, make_config
from spacy_events.corpus.convert import write_records
from spacy_events.corpus.records import Record


def textcat(labels: list[str], nlp: Language, **config: Any) -> Language:
    pipe: Any = nlp.add_pipe("textcat_multilabel", config=config)
    for label in labels:
        pipe.add_label(label)
    nlp.initialize()
    return nlp


def stock_transformer(labels: list[str], name: str) -> Language:
    """spaCy's own transformer text classifier, as `spacy init config` lays it out."""
    nlp = spacy.blank("en")
    nlp.add_pipe("transformer", config={"model": {"name": name}})
    listener = {
        "@architectures": "spacy-transformers.TransformerListener.v1",
        "pooling": {"@layers": "reduce_mean.v1"},
    }
    model = {"@architectures": "spacy.TextCatEnsemble.v2", "tok2vec": listener}
    return textcat(labels, nlp, model=model)


def some_records(name: str) -> list[Record]:
    return read(corpora.find(name), 0)[: 1000 if name == "maven" else 134]


def briefly_trained(preset: str, name: str, steps: int, folder: Path, **settings: Any) -> Language:
    """A preset after a few steps of spaCy's loop. Reports the speed of that and of loading it."""
    corpus, records = corpora.find(name), some_records(name)
    config = make_config(records, lang=corpus.lang, preset=preset, **settings)
    config["training"].update(max_steps=steps, eval_frequency=steps)
    config["training"]["logger"]["progress_bar"] = None
    for split, some in ("train", records), ("dev", read(corpus, 1)[:4]):
        config["paths"][split] = str(folder / f"{split}.jsonl")
        write_records(some, config["paths"][split])
    nlp, subject, words = init_nlp(config), f"`{preset}`, {corpus.lang}", []

    def count(batch: list[Any], *arguments: Any, update: Any = nlp.update, **more: Any) -> Any:
        words.extend(map(len, batch))
        return update(batch, *arguments, **more)

    nlp.update = count  # type: ignore[method-assign, assignment]
    with Path(os.devnull).open("w") as nowhere:
        timing = timed(lambda: loop.train(nlp, folder, stdout=nowhere))
    report("training", subject, sum(words), timing)
    report("`spacy.load`", subject, 0, timed(lambda: spacy.load(folder / "model-last")))
    return spacy.load(folder / "model-last")


def english_pipelines(folder: Path) -> dict[str, Language]:
    """The bundled pipeline, and the same with `fast`'s own `causal`, whose window is far wider."""
    causal = briefly_trained("fast", "eventstoryline-topics-0", 150, folder, components=["causal"])
    wide = spacy.load(ENGLISH, exclude=["causal"])
    wide.add_pipe("causal", source=causal)
    return {"English pipeline": spacy.load(ENGLISH), "with the default window": wide}

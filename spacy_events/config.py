"""A preset's config, adapted to some data: its language, its annotations and its size."""

from bisect import bisect_right
from collections.abc import Sequence
from importlib import resources
from pathlib import Path
from typing import Any

from spacy.util import load_config_from_str
from thinc.api import Config

from .annotations import EVENTS
from .corpus.docs import with_sentences
from .corpus.records import Record, causal_links
from .errors import InputError
from .languages import MULTILINGUAL, PRETRAINED, blank
from .pipelines import load_pipeline, locate
from .scoring import labelled_units
from .sentences import SPLITTER

PRESETS = ("fast", "accurate", "paper")
COMPONENTS = ("theed", "event_finder", "causal")

_EPOCHS = {"fast": 30, "accurate": 8, "paper": 20}
_FEWEST_STEPS = {"fast": 800, "accurate": 240, "paper": 800}
_SAMPLE = 200


def annotated_components(records: Sequence[Record]) -> list[str]:
    """The components that some of the records can teach."""
    teaches = {
        "theed": lambda record: any(labels for _, _, labels in labelled_units(record)),
        "event_finder": lambda record: record.get("events") and record.get("events_cover") != [],
        "causal": causal_links,
    }
    return [name for name in COMPONENTS if any(map(teaches[name], records))]


def read_preset(preset: str) -> Config:
    if preset not in PRESETS:
        raise InputError(f"There is no preset {preset!r}. Choose from {', '.join(PRESETS)}.")
    text = resources.files("spacy_events.configs").joinpath(f"{preset}.cfg").read_text("utf-8")
    return load_config_from_str(text, interpolate=False)


def make_config(
    records: Sequence[Record],
    *,
    lang: str = "en",
    preset: str = "fast",
    components: Sequence[str] = (),
    pretrained: str | None = None,
    base: str | Path | None = None,
) -> Config:
    """A `spacy train` config for the components that the records annotate, or for some of them.

    `base` is a pipeline whose other components are kept, frozen.
    """
    config = read_preset(preset)
    trained = _choose(records, components)
    _set_language(config, lang, preset, pretrained)
    for name in set(COMPONENTS) - set(trained):
        config["nlp"]["pipeline"].remove(name)
        del config["components"][name]
        config["initialize"]["components"].pop(name, None)
    if "event_finder" not in trained or "causal" not in trained:
        config["training"]["annotating_components"] = [SPLITTER]
    if "causal" in trained and "event_finder" not in trained:
        for corpus in config["corpora"].values():
            corpus["gold_events"] = True
    if preset == "fast" and "causal" in trained and _links_mostly_cross_sentences(records, lang):
        # No wording states such links, so tuned vectors would only learn the subjects by heart.
        causal = config["components"]["causal"]
        causal["adversarial"] = 1.2
        causal["model"]["tok2vec"].update(tune_pieces=False, word_dropout=0.2)
    if preset == "accurate":
        windows = config["components"]["transformer"]["model"]["get_spans"]
        if trained == ["causal"]:
            windows["only_near"] = EVENTS
        elif "causal" not in trained:  # only links need long windows, which cost more
            windows["size"] = 160
    _set_schedule(config, preset, records, lang)
    if base is not None:
        _add_base(config, locate(base), trained)
    return config


def _choose(records: Sequence[Record], wanted: Sequence[str]) -> list[str]:
    annotated = annotated_components(records)
    if not annotated:
        raise InputError(
            "The data has no event types, events or links to learn from. Run `spacy-events check` "
            "on it to see how it was read."
        )
    if missing := [name for name in wanted if name not in annotated]:
        raise InputError(
            f"Can't train {', '.join(missing)}: the data annotates only {', '.join(annotated)}."
        )
    return [name for name in annotated if name in wanted or not wanted]


def _links_mostly_cross_sentences(records: Sequence[Record], lang: str) -> bool:
    nlp, crossing = blank(lang), []
    linked = [record for record in records if causal_links(record)]
    for record in linked[:: len(linked) // _SAMPLE + 1]:
        starts = [sentence["start"] for sentence in with_sentences(record, nlp)["sentences"]]
        sentence = {e.get("id"): bisect_right(starts, e["start"]) for e in record["events"]}
        crossing += [sentence[x["cause"]] != sentence[x["effect"]] for x in causal_links(record)]
    return 2 * sum(crossing) > len(crossing)


def _set_language(config: Config, lang: str, preset: str, pretrained: str | None) -> None:
    pretrained = pretrained or getattr(PRETRAINED.get(lang, MULTILINGUAL), preset)
    if pretrained is None:
        raise InputError(
            f"The paper preset needs a spaCy pipeline for {lang!r} with vectors, a tagger and "
            "entities. Name one with --pretrained."
        )
    config["paths"]["pretrained"] = pretrained
    config["nlp"]["lang"] = lang
    if lang == "zh" and preset == "paper":  # its vectors and tags are for words, not characters
        tokenizer = {"@tokenizers": "spacy.zh.ChineseTokenizer", "segmenter": "jieba"}
        config["nlp"]["tokenizer"] = tokenizer


def _set_schedule(config: Config, preset: str, records: Sequence[Record], lang: str) -> None:
    """Small batches for a small corpus, and about one evaluation an epoch."""
    nlp = blank(lang)
    sample = [record["text"][:10_000] for record in records[:: len(records) // _SAMPLE + 1]]
    words_per_character = sum(len(nlp.make_doc(t)) for t in sample) / max(sum(map(len, sample)), 1)
    n_words = words_per_character * sum(len(record["text"]) for record in records)
    training = config["training"]
    size = int(min(training["batcher"]["size"], max(n_words / 20, 100)))
    epoch = max(round(min(n_words / size, len(records))), 1)
    frequency = min(max(epoch, 40), 500)
    training["batcher"]["size"] = size
    training["eval_frequency"] = frequency
    training["patience"] = frequency * (4 if frequency > 200 else 10)
    steps = min(max(epoch * _EPOCHS[preset], _FEWEST_STEPS[preset]), 20_000)
    training["max_steps"] = steps - steps % frequency


def _add_base(config: Config, base: str, trained: Sequence[str]) -> None:
    nlp = load_pipeline(base)
    if nlp.lang != config["nlp"]["lang"]:
        raise InputError(f"The base pipeline {base} is for {nlp.lang!r}. Give --lang {nlp.lang}.")
    factories: dict[str, str] = {name: nlp.get_pipe_meta(name).factory for name in nlp.pipe_names}
    listening = [n for _, pipe in nlp.pipeline for n in getattr(pipe, "listening_components", ())]
    for name, pipe in nlp.pipeline:
        if factories[name] in trained or name in config["components"] or hasattr(pipe, "listeners"):
            continue
        block: dict[str, Any] = {"source": base}
        if name in listening:
            block["replace_listeners"] = ["model.tok2vec"]
        config["components"][name] = block
        config["nlp"]["pipeline"].append(name)
        config["training"]["frozen_components"].append(name)
        weights = config["training"].setdefault("score_weights", {})
        weights.update(dict.fromkeys(nlp.get_pipe_meta(name).default_score_weights or ()))
    if nlp.vocab.vectors.shape[0]:
        config["initialize"].setdefault("vectors", base)
    rank = {factory: i for i, factory in enumerate(COMPONENTS)}
    config["nlp"]["pipeline"].sort(key=lambda name: rank.get(factories.get(name) or name, -1))

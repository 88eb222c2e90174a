"""What several test files need: the sample corpus, small configs and comparable results."""

import subprocess
import sys
from pathlib import Path

import numpy
from spacy.util import fix_random_seed, load_model_from_config

from spacy_events import make_config, read_records
from spacy_events.corpus.examples import make_examples
from spacy_events.training import with_overrides

ROOT = Path(__file__).parent.parent
SAMPLE = ROOT / "corpus" / "sample"

TEXTS = [
    "The storm caused a flood, and two people drowned. Residents were evacuated.",
    "A lorry crashed into a wall. The crash started a fire that injured the driver.",
    "Nothing happened.",
    "Fire",
    "Power failed across the town because of the storm.\n\nThe blaze killed a man and injured two.",
]


def sample(split):
    return list(read_records([SAMPLE / f"{split}.jsonl"], fill_label_set=True))


def small_config(preset, pretrained, records=None, overrides=None, **settings):
    """A preset's config on the tiny transformer or, for `paper`, on no spaCy pipeline."""
    records = records or sample("train")
    config = make_config(records, preset=preset, pretrained=str(pretrained), **settings)
    config["paths"].update(train=str(SAMPLE / "train.jsonl"), dev=str(SAMPLE / "dev.jsonl"))
    config["training"]["logger"]["progress_bar"] = None
    if preset == "paper":
        for name in config["training"]["frozen_components"]:
            config["nlp"]["pipeline"].remove(name)
            del config["components"][name]
        config["training"].update(frozen_components=[], score_weights={})
        config["corpora"]["train"]["annotate"] = []
        config["initialize"]["vectors"] = None
    return with_overrides(config, overrides or {})


def initialized(config, records):
    fix_random_seed(0)
    nlp = load_model_from_config(config.interpolate(), auto_fill=True)
    examples = list(make_examples(records, nlp))
    nlp.initialize(lambda: examples)
    return nlp, examples


def learn(nlp, examples, steps, rate=0.005):
    optimizer = nlp.create_optimizer()
    optimizer.schedules.clear()
    optimizer.learn_rate = rate
    for _ in range(steps):
        losses = nlp.update(examples, sgd=optimizer, annotates=["sentence_splitter"])
    return losses


def findings(doc):
    """A Doc's annotations as (what was found, their scores)."""
    types = [t for sent in doc.sents for t in sorted(sent._.event_types, key=lambda t: t.label)]
    found = (
        [(t.label, t.evidence.start_char, t.evidence.text) for t in types],
        [
            (e.start_char, e.text, e.label_, [(a.role, a.span.text) for a in e._.event_arguments])
            for e in doc.spans.get("events", ())
        ],
        [(link.cause.start_char, link.effect.start_char) for link in doc._.causal_links],
    )
    scores = [doc.cats[k] for k in sorted(doc.cats)] + [link.score for link in doc._.causal_links]
    return found, scores + [t.score for t in types]


def assert_same(docs, others, tolerance=1e-4):
    for doc, other in zip(docs, others, strict=True):
        (found, scores), (other_found, other_scores) = findings(doc), findings(other)
        assert found == other_found
        numpy.testing.assert_allclose(scores, other_scores, atol=tolerance)


def python(*arguments, **settings):
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=600, **settings)

import os
import re
import sys

os.environ.update(HF_HUB_OFFLINE="1", RAY_USAGE_STATS_ENABLED="0")

import pytest
import torch
from helpers import sample, small_config
from hypothesis import settings

from spacy_events.cli import main
from spacy_events.training import run

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
torch.set_num_threads(1)


@pytest.fixture(scope="session")
def pretrained(tmp_path_factory):
    """A folder with a tiny, random BERT, which stands in for a hub model."""
    from transformers import BertConfig, BertModel, BertTokenizer

    text = " ".join(record["text"] for record in sample("train")).lower()
    letters = sorted(set(text + "地震火灾导致人死亡发生了。，") - {" "})
    words = sorted(set(re.findall(r"\w\w+", text)))
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *letters, *words]
    pieces += [f"##{letter}" for letter in letters]
    folder = tmp_path_factory.mktemp("pretrained")
    vocabulary = {piece: i for i, piece in enumerate(pieces)}
    BertTokenizer(vocab=vocabulary, model_max_length=512).save_pretrained(folder)
    torch.manual_seed(0)
    sizes = {"hidden_size": 128, "intermediate_size": 256, "num_attention_heads": 2}
    model = BertModel(BertConfig(vocab_size=len(pieces), num_hidden_layers=1, **sizes))
    model.get_input_embeddings().weight.data *= 10  # so that words outweigh positions
    model.save_pretrained(folder)
    return folder


@pytest.fixture(scope="session")
def trained(pretrained, tmp_path_factory):
    """Gives a preset's pipeline, trained on the sample by spaCy's loop."""
    done = {}

    def get(preset):
        if preset not in done:
            overrides = {"training.max_steps": 240, "training.eval_frequency": 80}
            if preset == "accurate":
                overrides["training.optimizer.learn_rate.initial_rate"] = 0.0008
                overrides["training.optimizer.learn_rate.warmup_steps"] = 10
            if preset == "paper":
                overrides["training.optimizer.learn_rate"] = 0.004
            config = small_config(preset, pretrained, overrides=overrides)
            config["paths"]["pretrained"] = str(pretrained)
            done[preset] = run(config, tmp_path_factory.mktemp(preset))
        return done[preset]

    return get


@pytest.fixture(scope="session")
def fast(trained):
    return trained("fast")


@pytest.fixture(scope="session", params=["fast", "accurate", "paper"])
def nlp(request, trained):
    return trained(request.param)


@pytest.fixture
def cli(monkeypatch, capfd):
    """Runs `spacy-events` in this process, and gives (exit code, output, messages)."""

    def call(*arguments):
        monkeypatch.setattr(sys, "argv", ["spacy-events", *map(str, arguments)])
        capfd.readouterr()
        with pytest.raises(SystemExit) as stop:
            main()
        out, err = capfd.readouterr()
        code = stop.value.code
        return (1, out, err + code) if isinstance(code, str) else (code or 0, out, err)

    return call

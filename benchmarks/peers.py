"""Train the peers on the same splits as ours, and print their test F1 for sentence types.

    python benchmarks/peers.py maven textcat
    python benchmarks/peers.py maven transformer --pretrained google-bert/bert-base-uncased
    python benchmarks/peers.py maven-few setfit    # needs `pip install setfit`

Each gets what ours gets: its best epoch and one cut-off, both chosen on dev.
"""

import random
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy
import spacy
import torch
import typer
from spacy.training import Example
from spacy.util import fix_random_seed, minibatch

sys.path.insert(0, str(Path(__file__).parent.parent / "scripts"))

import corpora
from experiments import percent, read

from spacy_events.corpus.records import record_labels
from spacy_events.cutoffs import fit_cutoffs
from spacy_events.languages import PRETRAINED
from spacy_events.scoring import Tally, labelled_units

Predict = Callable[[list[str]], Any]
"""Texts → probabilities, [texts, types]."""


class Split(NamedTuple):
    texts: list[str]
    labels: Any


def textcat(train: Split, lang: str, pretrained: str, epochs: int) -> Iterator[Predict]:
    """spaCy's `textcat_multilabel` with its default model."""
    nlp = spacy.blank(lang)
    pipe: Any = nlp.add_pipe("textcat_multilabel")
    examples = [
        Example.from_dict(nlp.make_doc(text), {"cats": {str(k): v for k, v in enumerate(row)}})
        for text, row in zip(train.texts, train.labels.astype(float).tolist(), strict=True)
    ]
    optimizer = nlp.initialize(lambda: examples)
    for _ in range(epochs):
        for batch in minibatch(random.sample(examples, len(examples)), 16):
            nlp.update(batch, drop=0.1, sgd=optimizer)
        yield lambda texts: pipe.predict([nlp.make_doc(text) for text in texts])


def transformer(train: Split, lang: str, pretrained: str, epochs: int) -> Iterator[Predict]:
    """A transformer with a classifier on its first token, fine-tuned whole."""
    from transformers import AutoModelForSequenceClassification, AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(pretrained)
    model = AutoModelForSequenceClassification.from_pretrained(
        pretrained, num_labels=train.labels.shape[1]
    ).to(torch.accelerator.current_accelerator(check_available=True) or "cpu")
    *body, weight, bias = model.parameters()
    bias.data.copy_(torch.tensor(train.labels.mean(0)).logit(eps=1e-4))
    groups = [{"params": body}, {"params": [weight, bias], "lr": 3e-3}]
    optimizer = torch.optim.AdamW(groups, lr=5e-5, fused=True)

    def logits(texts: list[str]) -> torch.Tensor:
        inputs = tokenizer(texts, padding=True, truncation=True, return_tensors="pt")
        return model(**inputs.to(model.device)).logits

    @torch.no_grad()
    def predict(texts: list[str]) -> Any:
        model.eval()
        return torch.cat([logits(batch) for batch in minibatch(texts, 8)]).sigmoid().cpu().numpy()

    for _ in range(epochs):
        model.train()
        for rows in minibatch(random.sample(range(len(train.texts)), len(train.texts)), 16):
            found = logits([train.texts[i] for i in rows])
            gold = torch.tensor(train.labels[rows]).to(found)
            loss = torch.nn.functional.binary_cross_entropy_with_logits(
                found, gold, reduction="sum"
            )
            (loss / len(rows)).backward()
            optimizer.step()
            optimizer.zero_grad()
        yield predict


def setfit(train: Split, lang: str, pretrained: str, epochs: int) -> Iterator[Predict]:
    """SetFit: contrastive fine-tuning on `epochs` pairs a text each way, then one head a type."""
    from datasets import Dataset
    from setfit import SetFitModel, Trainer, TrainingArguments

    model = SetFitModel.from_pretrained(pretrained, multi_target_strategy="one-vs-rest")
    data = Dataset.from_dict({"text": train.texts, "label": train.labels.astype(int).tolist()})
    settings = TrainingArguments(num_iterations=epochs, save_strategy="no", report_to="none")
    Trainer(model=model, args=settings, train_dataset=data).train()
    yield lambda texts: numpy.asarray(model.predict_proba(texts))


PEERS = {"textcat": textcat, "transformer": transformer, "setfit": setfit}


def sentences(corpus: corpora.Corpus) -> list[Split]:
    splits = [read(corpus, i) for i in range(3)]
    types = sorted(set().union(*map(record_labels, splits[0])))
    units = [
        [(r["text"][s:e], k) for r in split for s, e, k in labelled_units(r)] for split in splits
    ]
    return [
        Split([text for text, _ in found], numpy.array([numpy.isin(types, k) for _, k in found]))
        for found in units
    ]


def main(
    corpus: str,
    peer: str,
    pretrained: str | None = None,
    epochs: int = 15,
    seed: int = 0,
    copies: Path = Path("assets"),
) -> None:
    fix_random_seed(seed)
    found = corpora.ready(corpus, copies)
    train, dev, test = sentences(found)
    started, best, result = time.process_time(), -1.0, Tally(0, 0, 0)

    def logits(predict: Predict, split: Split) -> Any:
        return torch.as_tensor(predict(split.texts)).float().logit(eps=1e-7).numpy().ravel()

    for predict in PEERS[peer](
        train, found.lang, pretrained or PRETRAINED[found.lang].fast, epochs
    ):
        fit = fit_cutoffs(logits(predict, dev), dev.labels.ravel(), int(dev.labels.sum()))
        assert fit is not None
        print(f"dev F1 {percent(fit.f)}", file=sys.stderr, flush=True)
        if fit.f > best:
            best, chosen = fit.f, logits(predict, test) >= fit.cutoffs[0]
            result = Tally((chosen & test.labels.ravel()).sum(), chosen.sum(), test.labels.sum())
    seconds = time.process_time() - started
    print(f"{corpus}, {peer}: test F1 {percent(result.f)}, in {seconds:.0f} processor seconds")


if __name__ == "__main__":
    typer.run(main)

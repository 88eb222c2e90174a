"""The `causal` component: which of a Doc's events caused which."""

import logging
import random
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy
import torch
from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example
from spacy.vocab import Vocab
from thinc.api import Model
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

from spacy_events import annotations
from spacy_events.adapter import Head, shim_of, to_numpy, to_tensors
from spacy_events.annotations import EVENTS
from spacy_events.corpus.examples import gold_record
from spacy_events.corpus.records import Record, causal_links
from spacy_events.cutoffs import Fit, fit_cutoffs, sigmoid
from spacy_events.errors import InputError
from spacy_events.layers import MASKED, UNKNOWN
from spacy_events.pipe import EventPipe
from spacy_events.scoring import GoldLinks
from spacy_events.sentences import split_sentences
from spacy_events.tokens import Floats, Ints, Words

from .candidates import Candidates, Events, Mention, choose_pairs, collect_events
from .crowding import CROWDING_WEIGHTS, crowding
from .pair_targets import PairTargets, allowed_classes, twin_targets
from .pairs import BACKWARD, FORWARD, NO_LINK, PairBatch, PairLogits, find_phrases, make_batch

logger = logging.getLogger("spacy_events")

_TYPE_WEIGHT = 0.3


class Judgements(NamedTuple):
    events: Events
    pairs: Ints
    """[pairs, 2]"""
    logits: Floats
    """[pairs]: of the likelier direction, before the cut-off."""
    classes: Ints
    """[pairs]: that direction."""

    @property
    def across(self) -> Ints:
        first, second = self.events.sentences[self.pairs.T]
        return (first != second).astype("int64")

    def crowding(self) -> Floats:
        """[pairs]: see `crowding`. Zero within a sentence."""
        return crowding(self.events, self.pairs, sigmoid(self.logits) * self.across) * self.across


class Causal(EventPipe):
    metric = "links"
    lacking = "causal links"

    def __init__(
        self,
        vocab: Vocab,
        model: Head,
        name: str,
        *,
        spans_key: str,
        candidates: Candidates,
        directed: bool,
        keep_negatives: float,
        **shared: Any,
    ) -> None:
        super().__init__(vocab, model, name, **shared)
        self.events_key = spans_key
        self.candidates = candidates
        self.directed = directed
        self.keep_negatives = keep_negatives

    def _mentions(self, doc: Doc) -> list[Mention]:
        if self.events_key not in doc.spans:
            raise InputError(
                f"'{self.name}' needs events in doc.spans[{self.events_key!r}], and this Doc has "
                "none. Put an `event_finder` before it, or a `span_ruler` or `theed` with "
                f"spans_key = {self.events_key!r}. To use the data's own events, evaluate with "
                "--gold-events, or set gold_events = true in the corpus reader."
            )
        return [(s.start_char, s.end_char, s.label_) for s in doc.spans[self.events_key]]

    def _batch(self, events: Events, pairs: Ints, sources: Sequence[Doc]) -> PairBatch:
        phrases = find_phrases(events, sources) if self.network.reads_phrases else None
        return make_batch(events, pairs, phrases)

    def predict(self, docs: Iterable[Doc]) -> Judgements:
        words = Words(list(docs))
        words.require_sentences(self.name)
        events = collect_events(words, [self._mentions(doc) for doc in words.docs])
        pairs = choose_pairs(self.candidates, events)
        if not len(pairs):
            return Judgements(events, pairs, numpy.zeros(0, dtype="float32"), pairs[:, 0])
        outputs = self.model.predict((words, self._batch(events, pairs, words.docs)))
        none, forward, backward = to_numpy(outputs.passes[-1]).T
        classes = numpy.where(backward > forward, BACKWARD, FORWARD)
        if not self.directed:
            return Judgements(events, pairs, numpy.logaddexp(forward, backward) - none, classes)
        against = numpy.logaddexp(none, numpy.minimum(forward, backward))
        return Judgements(events, pairs, numpy.maximum(forward, backward) - against, classes)

    def set_annotations(self, docs: Iterable[Doc], judgements: Judgements) -> None:
        events, pairs, logits, classes = judgements
        cutoffs = numpy.array(self.cfg["cutoffs"])
        if cutoffs[2:].any():
            logits = logits - cutoffs[2] * judgements.crowding()
        scores = sigmoid(logits - cutoffs[judgements.across])
        found = (scores >= self.threshold).nonzero()[0]
        ends = numpy.where(
            classes[found, None] == FORWARD, pairs[found], pairs[found, ::-1]
        ).ravel()
        places = events.words.places(events.starts[ends], events.ends[ends])
        labelled = [
            (at, events.mentions[i][2]) for at, i in zip(places, ends.tolist(), strict=True)
        ]
        links = [
            (labelled[2 * i], labelled[2 * i + 1], score, self.directed)
            for i, score in enumerate(scores[found].tolist())
        ]
        edges = events.docs[ends[::2]].searchsorted(range(len(events.words.docs) + 1)).tolist()
        for doc, first, last in zip(docs, edges, edges[1:], strict=False):
            annotations.store_links(doc, links[first:last])
            annotations.mark_predicted(doc, "links")

    def learns_from(self, record: Record) -> bool:
        return record.get("links") is not None

    def training_batch(self, words: Words, examples: Sequence[Example]) -> tuple[Any, Any]:
        """Where an earlier component has annotated a Doc, its events are used half of the time."""
        records = [gold_record(eg) for eg in examples]
        words.require_sentences(self.name)
        mentions, sources = [], []
        for example, record in zip(examples, records, strict=True):
            if self.events_key in example.predicted.spans and random.random() < 0.5:
                mentions.append(self._mentions(example.predicted))
                sources.append(example.predicted)
            else:
                mentions.append(_gold_mentions(record))
                sources.append(example.reference)
        events = collect_events(words, mentions)
        pairs = choose_pairs(self.candidates, events)
        allowed = allowed_classes(events, pairs, records)
        if not self.directed:
            allowed[:, FORWARD:] = allowed[:, FORWARD:].any(axis=1, keepdims=True)
        if self.keep_negatives < 1:
            kept = ~allowed[:, NO_LINK] | (numpy.random.random(len(pairs)) < self.keep_negatives)
            pairs, allowed = pairs[kept], allowed[kept]
        if allowed.all():
            return None, None
        column = {label: i for i, label in enumerate(self.cfg["event_types"])}
        types = [
            column.get(label, UNKNOWN) if sources[doc] is examples[doc].reference else UNKNOWN
            for doc, (_, _, label) in zip(events.docs.tolist(), events.mentions, strict=True)
        ]
        targets = PairTargets(allowed, numpy.array(types), twin_targets(events, pairs, allowed))
        return self._batch(events, pairs, sources), targets

    def loss(self, outputs: PairLogits, targets: PairTargets) -> torch.Tensor:
        """Cross-entropy against whichever classes are allowed, for each of the network's passes."""
        logits = torch.stack(outputs.passes)
        allowed, types, twins = to_tensors(targets, logits.device)
        loss = (logits.logsumexp(2) - logits.masked_fill(~allowed, MASKED).logsumexp(2)).sum()
        if outputs.types is not None:
            loss = loss + _TYPE_WEIGHT * cross_entropy(outputs.types, types, reduction="sum")
        if outputs.twins is not None:
            wanted, known = twins.T
            loss = loss + binary_cross_entropy_with_logits(
                outputs.twins, wanted, known, reduction="sum"
            )
        return loss / len(types)

    def fit(self, examples: Sequence[Example]) -> Fit | None:
        columns, n_gold = [], 0
        for batch in self.batches(examples):
            records = [gold_record(eg) for eg in batch]
            judged = self.predict(eg.predicted for eg in batch)
            allowed = allowed_classes(judged.events, judged.pairs, records)
            correct = ~allowed[:, NO_LINK]
            if self.directed:
                correct &= allowed[numpy.arange(len(allowed)), judged.classes]
            known = ~allowed.all(axis=1)
            found = judged.logits, judged.crowding(), correct, judged.across
            columns.append([column[known] for column in found])
            n_gold += sum(len(GoldLinks(record).links) for record in records)
        if not n_gold:
            return None
        logits, crowded, correct, across = map(numpy.concatenate, zip(*columns, strict=True))
        fits = [
            fit._replace(cutoffs=[*fit.cutoffs, weight])
            for weight in CROWDING_WEIGHTS
            if (fit := fit_cutoffs(logits - weight * crowded, correct, n_gold, across))
        ]
        return max(fits, key=lambda fit: fit.f)

    def initialize(
        self, get_examples: Callable[[], Iterable[Example]], *, nlp: Language | None = None
    ) -> None:
        """Build the network, and report the gold links that the candidates leave out."""
        examples = self.training_examples(get_examples)
        if not any(causal_links(gold_record(eg)) for eg in examples):
            raise self.nothing_to_learn()
        types = {label for eg in examples for _, _, label in _gold_mentions(gold_record(eg))}
        self.cfg["event_types"] = sorted(types - {""})
        width = self.initialize_encoder(examples, nlp)
        shim_of(self.model).create(input_width=width, n_types=len(self.cfg["event_types"]))
        total = reached = 0
        for batch in self.batches(examples):
            records = [gold_record(eg) for eg in batch]
            words = Words([split_sentences(eg.predicted.copy()) for eg in batch])
            events = collect_events(words, [_gold_mentions(record) for record in records])
            allowed = allowed_classes(events, choose_pairs(self.candidates, events), records)
            total += sum(len({frozenset(ends) for ends in GoldLinks(r).links}) for r in records)
            reached += int((~allowed[:, NO_LINK]).sum())
        logger.warning(
            "%d of %d gold links (%.1f%%) are outside the candidate window of '%s'.",
            *(total - reached, total, 100 * (1 - reached / max(total, 1)), self.name),
        )


def _gold_mentions(record: Record) -> list[Mention]:
    return [(e["start"], e["end"], e.get("label") or "") for e in record.get("events") or ()]


@Language.factory(
    "causal",
    requires=["doc.sents", "doc.spans"],
    assigns=["doc._.causal_links"],
    default_config={
        "model": {
            "@architectures": "spacy_causal.TwinPairScorer.v1",
            "tok2vec": {
                "@architectures": "spacy_events.PieceCNN.v1",
                "width": 64,
                "dilations": [1, 2],
                "keep_pieces": True,
            },
        },
        "threshold": 0.5,
        "spans_key": EVENTS,
        "candidates": {"@misc": "spacy_causal.window_pairs.v1"},
        "directed": True,
        "keep_negatives": 1.0,
        "adversarial": 2.5,
        "scorer": {"@scorers": "spacy_events.links_scorer.v1"},
    },
    default_score_weights={
        "links_best_f": 1.0,
        **dict.fromkeys(["links_f", "links_p", "links_r", "links_per_distance"]),
    },
)
def make_causal(
    nlp: Language,
    name: str,
    model: Model,
    threshold: float,
    spans_key: str,
    candidates: Callable,
    directed: bool,
    keep_negatives: float,
    adversarial: float,
    scorer: Callable | None,
) -> Causal:
    return Causal(
        nlp.vocab,
        model,
        name,
        threshold=threshold,
        spans_key=spans_key,
        candidates=candidates,
        directed=directed,
        keep_negatives=keep_negatives,
        adversarial=adversarial,
        scorer=scorer,
    )

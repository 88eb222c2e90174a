"""The `theed` component: event types for each sentence, and for the Doc."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy
import torch
from spacy.language import Language
from spacy.tokens import Doc, Span
from spacy.training import Example
from spacy.vocab import Vocab
from thinc.api import Model

from spacy_events import annotations
from spacy_events.adapter import Head, shim_of, to_numpy, to_tensors
from spacy_events.corpus.examples import gold_record
from spacy_events.corpus.records import Record, record_labels
from spacy_events.cutoffs import Fit, fit_cutoffs, sigmoid
from spacy_events.errors import InputError
from spacy_events.layers import segment_logsumexp, segment_max, take
from spacy_events.pipe import EventPipe
from spacy_events.scoring import labelled_units
from spacy_events.tokens import Floats, Ints, Words, set_sentence_starts

from .concepts import ConfidenceMethod, TypeConcepts, concepts_to_json, confidences
from .explanation import Explanation
from .losses import Loss
from .modules import DIRECTIONS, Sentences, TypeScores
from .sources import ConceptSource, graph_concepts, tabulate
from .targets import Bags, make_bags


class Detections(NamedTuple):
    words: Words
    edges: Ints
    """[sentences + 1]"""
    scores: Floats
    """[sentences, types]"""
    word_scores: Floats
    """[words, types]"""


class Theed(EventPipe):
    metric = "types"
    words_per_batch = 8_000
    lacking = "event types, as `labels` of sentences or documents or as typed events"

    def __init__(
        self,
        vocab: Vocab,
        model: Head,
        name: str,
        *,
        spans_key: str | None,
        loss: Loss,
        **shared: Any,
    ) -> None:
        super().__init__(vocab, model, name, **shared)
        self.spans_key = spans_key
        self.pair_loss = loss

    @property
    def concepts(self) -> dict[str, TypeConcepts]:
        """Each type's concepts, with the confidences that it was trained with."""
        return {label: TypeConcepts(**found) for label, found in self.cfg["concepts"].items()}

    @property
    def scorer_settings(self) -> dict[str, Any]:
        return {"labels": self.labels}

    def _scores(self, logits: torch.Tensor) -> Floats:
        return sigmoid(to_numpy(logits) - self.cfg["cutoffs"][0])

    def predict(self, docs: Iterable[Doc]) -> Detections:
        words = Words(list(docs))
        words.require_sentences(self.name)
        edges = words.sentence_edges
        if not words:
            nothing = numpy.zeros((0, len(self.labels)), dtype="float32")
            return Detections(words, edges, nothing, nothing)
        outputs = self.model.predict((words, Sentences(words.sentence_of, edges)))
        return Detections(words, edges, self._scores(outputs.logits), to_numpy(outputs.word_scores))

    def set_annotations(self, docs: Iterable[Doc], detections: Detections) -> None:
        words, edges, scores, word_scores = detections
        labels, bounds = self.cfg["labels"], edges.tolist()
        blank_cats = dict.fromkeys(labels, 0.0) if len(words.docs) > 1 else {}
        hits = (scores >= self.threshold).nonzero()
        columns = hits[0].tolist(), (-scores[hits]).tolist(), hits[1].tolist()
        ranked = sorted(zip(*columns, strict=True))
        evidence = numpy.array(
            [bounds[i] + word_scores[bounds[i] : bounds[i + 1], k].argmax() for i, _, k in ranked],
            dtype="int64",
        )
        found: list[list[Any]] = [[] for _ in bounds[1:]]
        for (i, score, k), place in zip(ranked, words.places(evidence, evidence + 1), strict=True):
            found[i].append((labels[k], -score, place))
        starts, ends = words.starts[edges[:-1]].tolist(), words.ends[edges[1:] - 1].tolist()
        doc_edges = edges.searchsorted(words.offsets).tolist()
        for doc, first, last in zip(docs, doc_edges, doc_edges[1:], strict=False):
            highest = scores[first] if last == first + 1 else scores[first:last].max(0, initial=0)
            doc.cats = doc.cats or blank_cats.copy()  # a copy needn't grow as it is filled
            doc.cats.update(zip(labels, highest.tolist(), strict=True))
            others = annotations.clear_types(doc, labels) if doc.user_data else {}
            for i in range(first, last):
                at = starts[i], ends[i]
                annotations.store_types(doc, *at, found[i] + others.get(at, []))
            annotations.mark_predicted(doc, "labels")
            if self.spans_key is not None:
                _write_events(doc, self.spans_key, chain.from_iterable(found[first:last]))

    def explain(self, sentence: Span) -> dict[str, Explanation]:
        """Each type's score for one of `doc.sents`, taken apart. The highest comes first."""
        if not isinstance(sentence, Span):
            raise InputError("explain() takes a sentence of a Doc, such as next(doc.sents).")
        words = Words([sentence.doc])
        words.require_sentences(self.name)
        if not sentence.text.strip():
            return {}
        edges = words.sentence_edges
        i = words.sentence_of[words.rows.searchsorted(sentence.start)]
        batch = Sentences(words.sentence_of, edges, explain=True)
        logits, _, parts = self.model.predict((words, batch))
        tokens = [sentence.doc[row] for row in words.rows[edges[i] : edges[i + 1]].tolist()]
        weights = parts.word_weights[edges[i] : edges[i + 1]].T.tolist()
        levels, concepts = parts.levels[i].tolist(), parts.concepts[i].tolist()
        explanations = [
            Explanation(
                label,
                score,
                tuple(zip(tokens, weights[k], strict=True)),
                dict(zip(("word", "context"), levels[k], strict=True)),
                {
                    name: dict(zip(self.cfg["concepts"][label][name], side, strict=False))
                    for name, side in zip(DIRECTIONS, concepts[k], strict=True)
                },
            )
            for k, (label, score) in enumerate(
                zip(self.labels, self._scores(logits[i]).tolist(), strict=True)
            )
        ]
        return {e.label: e for e in sorted(explanations, key=lambda e: -e.score)}

    def learns_from(self, record: Record) -> bool:
        return bool(labelled_units(record))

    def training_batch(self, words: Words, examples: Sequence[Example]) -> tuple[Any, Any]:
        columns = {label: i for i, label in enumerate(self.labels)}
        return make_bags(words, [gold_record(eg) for eg in examples], columns, self.name)

    def loss(self, outputs: TypeScores, targets: Bags) -> torch.Tensor:
        bags = to_tensors(targets, outputs.logits.device)
        logits = take(outputs.logits, bags.sentences)
        if len(logits) > len(bags.labels):
            logits = segment_logsumexp(logits, bags.bag_of, len(bags.labels))
        return (self.pair_loss(logits, bags.labels) * bags.known).sum() / len(logits)

    def fit(self, examples: Sequence[Example]) -> Fit | None:
        logits, correct, n_gold = [], [], 0
        for batch in self.batches(examples):
            words = Words([eg.predicted for eg in batch])
            sentences, bags = self.training_batch(words, batch)
            if bags is not None:
                found = self.model.predict((words, sentences)).logits.cpu()
                members = to_tensors(bags, found.device)
                found = segment_max(found[members.sentences], members.bag_of, len(bags.labels))
                logits.append(to_numpy(found)[bags.known > 0])
                correct.append(bags.labels[bags.known > 0] > 0)
                n_gold += int(bags.labels.sum()) + bags.n_unknown
        if not n_gold:
            return None
        return fit_cutoffs(numpy.concatenate(logits), numpy.concatenate(correct), n_gold)

    def initialize(
        self,
        get_examples: Callable[[], Iterable[Example]],
        *,
        nlp: Language | None = None,
        labels: Sequence[str] | None = None,
        concepts: Callable | None = None,
        confidence: ConfidenceMethod = "paper",
    ) -> None:
        """Take the types from the data, look up their concepts, and build the network."""
        examples = self.training_examples(get_examples)
        records = [gold_record(eg) for eg in examples]
        units = [set(found) for record in records for _, _, found in labelled_units(record)]
        counts: dict[str, int] = defaultdict(int)
        for label in (label for found in units for label in found):
            counts[label] += 1
        if not counts:
            raise self.nothing_to_learn()
        self.cfg["labels"] = list(labels or sorted(set().union(*map(record_labels, records))))
        source: ConceptSource = concepts or graph_concepts()
        weighted = confidences(source(self.labels, records), confidence)
        self.cfg["concepts"] = concepts_to_json(weighted)
        for label in self.labels:
            self.vocab.strings.add(label)

        def tokenize(phrase: str) -> list[str]:
            tokens = [t.text for t in nlp.make_doc(phrase) if not t.is_space] if nlp else []
            return tokens or phrase.split() or ["?"]

        width = self.initialize_encoder(examples, nlp)
        words, buffers = tabulate(weighted, tokenize)
        buffers["word_vectors"] = self.encode([Doc(self.vocab, words=[w]) for w in words], nlp)[1]
        sizes = {"words": len(words), "types": len(self.labels)}
        sizes["phrases"], sizes["longest"] = buffers["phrases"].shape
        sizes["concepts"] = buffers["members"].shape[2]
        network = shim_of(self.model).create(input_width=width, sizes=sizes)
        network.concepts.load_state_dict(buffers, strict=False)
        sample = [eg.predicted[:200].as_doc() for eg in examples[:: len(examples) // 100 + 1]]
        for doc in sample:
            set_sentence_starts(doc, ())
        priors = torch.tensor([(counts[label] + 1) / (len(units) + 2) for label in self.labels])
        with torch.no_grad():
            network.prepare(self.encode(sample, nlp)[1], priors)


def _write_events(
    doc: Doc, key: str, found: Iterable[tuple[str, float, annotations.Place]]
) -> None:
    if annotations.take_over_events(doc, key):
        in_order = sorted(found, key=lambda detection: detection[2])
        spans: Any = [doc.char_span(*at[:2], label=label) for label, _, at in in_order]
        doc.spans[key] = spans


@Language.factory(
    "theed",
    requires=["doc.sents"],
    assigns=["doc.cats", "span._.event_types"],
    default_config={
        "model": {
            "@architectures": "spacy_theed.PooledTheed.v1",
            "tok2vec": {"@architectures": "spacy_events.GatedWindow.v1"},
        },
        "threshold": 0.5,
        "spans_key": None,
        "loss": {"@losses": "spacy_theed.BiasedCrossEntropy.v1"},
        "adversarial": 0.0,
        "scorer": {"@scorers": "spacy_events.types_scorer.v1"},
    },
    default_score_weights={
        "types_best_f": 1.0,
        **dict.fromkeys(["types_f", "types_p", "types_r", "types_per_type"]),
    },
)
def make_theed(
    nlp: Language,
    name: str,
    model: Model,
    threshold: float,
    spans_key: str | None,
    loss: Callable,
    adversarial: float,
    scorer: Callable | None,
) -> Theed:
    return Theed(
        nlp.vocab,
        model,
        name,
        threshold=threshold,
        spans_key=spans_key,
        loss=loss,
        adversarial=adversarial,
        scorer=scorer,
    )

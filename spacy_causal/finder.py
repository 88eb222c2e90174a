"""The `event_finder` component: triggers, their types and their arguments."""

import math
from collections.abc import Callable, Iterable, Sequence
from itertools import groupby
from typing import Any, NamedTuple

import numpy
import torch
from spacy.language import Language
from spacy.tokens import Doc, Span
from spacy.training import Example
from spacy.vocab import Vocab
from thinc.api import Model
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

from spacy_events import annotations
from spacy_events.adapter import Head, shim_of, to_numpy, to_tensors
from spacy_events.annotations import EVENTS
from spacy_events.corpus.examples import gold_record
from spacy_events.corpus.records import Record, covered
from spacy_events.cutoffs import Fit, fit_cutoffs
from spacy_events.pipe import EventPipe
from spacy_events.tokens import Ints, Words

from .finder_network import FinderBatch, FinderOutputs
from .finder_targets import FinderTargets, gold_events, make_targets
from .spans import Spans, choose_triggers, describe_triggers, read_arguments

_LONGEST_EVENT = 64
_LOWEST_CUTOFF = -4.0
_TYPE_WEIGHT = 0.5
_ARGUMENT_WEIGHT = 0.05


class Findings(NamedTuple):
    words: Words
    triggers: Spans | None = None
    labels: Sequence[str] = ()
    arguments: tuple[Ints, Spans] | None = None


class EventFinder(EventPipe):
    metric = "events"
    lacking = "events, outside of records with an empty `events_cover`"

    def __init__(
        self,
        vocab: Vocab,
        model: Head,
        name: str,
        *,
        spans_key: str,
        **shared: Any,
    ) -> None:
        super().__init__(vocab, model, name, **shared)
        self.spans_key = spans_key

    @property
    def scorer_settings(self) -> dict[str, Any]:
        return {"spans_key": self.spans_key}

    def _find(self, words: Words, least: float) -> tuple[FinderOutputs, Spans]:
        outputs = self.model.predict((words, FinderBatch(words.sentence_of)))
        return outputs, choose_triggers(to_numpy(outputs.spans), least, self.cfg["most_overlap"])

    def predict(self, docs: Iterable[Doc]) -> Findings:
        words = Words(list(docs))
        words.require_sentences(self.name)
        if not words:
            return Findings(words)
        odds = self.threshold / max(1 - self.threshold, 1e-12)
        outputs, spans = self._find(words, self.cfg["cutoffs"][0] + math.log(odds))
        if not len(spans.starts):
            return Findings(words)
        triggers = describe_triggers(words, spans.starts, spans.ends, bool(self.cfg["roles"]))
        with torch.inference_mode():
            states = outputs.states
            types, tags = self.network.describe(states, to_tensors(triggers, states.device))
        labels = [""] * len(spans.starts)
        if types is not None:
            labels = [self.cfg["labels"][i] for i in types.argmax(1).tolist()]
        arguments = None if tags is None else read_arguments(to_numpy(tags).argmax(1), triggers)
        return Findings(words, spans, labels, arguments)

    def set_annotations(self, docs: Iterable[Doc], findings: Findings) -> None:
        words, triggers, labels, arguments = findings
        docs = list(docs)
        ours = [annotations.take_over_events(doc, self.spans_key) for doc in docs]
        events: list[list[Span]] = [[] for _ in docs]
        if triggers:
            tokens = words.tokens(triggers.starts, triggers.ends)
            for (i, start, end), label in zip(tokens, labels, strict=True):
                events[i].append(Span(docs[i], start, end, label))
        for doc, found, replace in zip(docs, events, ours, strict=True):
            if replace:
                doc.spans[self.spans_key] = found
        if triggers and arguments:
            owners, spans = arguments
            roles = [self.cfg["roles"][i] for i in spans.values.tolist()]
            rows = zip(owners.tolist(), roles, words.places(spans.starts, spans.ends), strict=True)
            places = words.places(triggers.starts, triggers.ends)
            doc_of = words.doc_of(triggers.starts).tolist()
            for owner, group in groupby(rows, key=lambda row: row[0]):
                if ours[i := doc_of[owner]]:
                    annotations.store_arguments(docs[i], places[owner], (r[1:] for r in group))

    def learns_from(self, record: Record) -> bool:
        return record.get("events") is not None and record.get("events_cover") != []

    def training_batch(self, words: Words, examples: Sequence[Example]) -> tuple[Any, Any]:
        words.require_sentences(self.name)
        triggers, targets = make_targets(
            words,
            [gold_record(eg) for eg in examples],
            longest=len(self.network.spans.lengths),
            types=self.cfg["labels"],
            roles=self.cfg["roles"],
        )
        if not targets.known.any():
            return None, None
        return FinderBatch(words.sentence_of, triggers if len(triggers.starts) else None), targets

    def loss(self, outputs: FinderOutputs, targets: FinderTargets) -> torch.Tensor:
        gold = to_tensors(targets, outputs.spans.device)
        loss = binary_cross_entropy_with_logits(
            outputs.spans, gold.spans, weight=gold.known[:, None], reduction="sum"
        )
        if outputs.types is not None:
            loss = loss + _TYPE_WEIGHT * cross_entropy(outputs.types, gold.types, reduction="sum")
        if outputs.tags is not None:
            loss = loss + _ARGUMENT_WEIGHT * cross_entropy(outputs.tags, gold.tags, reduction="sum")
        return loss * 10 / len(gold.known)

    def fit(self, examples: Sequence[Example]) -> Fit | None:
        logits, correct, n_gold = [], [], 0
        for batch in self.batches(examples):
            words = Words([eg.predicted for eg in batch])
            if not words:
                continue
            records = [gold_record(eg) for eg in batch]
            gold = {
                (i, event["start"], event["end"])
                for i, record in enumerate(records)
                for event in record["events"]
                if covered(record, event["start"], event["end"])
            }
            n_gold += len(gold)
            starts, ends, values = self._find(words, _LOWEST_CUTOFF)[1]
            columns = words.doc_of(starts), words.starts[starts], words.ends[ends - 1], values
            for i, start, end, logit in zip(*(c.tolist() for c in columns), strict=True):
                if covered(records[i], start, end):
                    logits.append(logit)
                    correct.append((i, start, end) in gold)
        return fit_cutoffs(
            numpy.array(logits), numpy.array(correct, dtype=bool), n_gold, lowest=_LOWEST_CUTOFF
        )

    def initialize(
        self, get_examples: Callable[[], Iterable[Example]], *, nlp: Language | None = None
    ) -> None:
        """Take from the data its types and roles, how long events are, and whether they overlap."""
        examples = self.training_examples(get_examples)
        words = Words([eg.predicted for eg in examples])
        events, ranges = gold_events(words, [gold_record(eg) for eg in examples])
        if not events:
            raise self.nothing_to_learn()
        starts, ends = numpy.unique(ranges, axis=0).T
        n_overlaps = (starts[1:] < numpy.maximum.accumulate(ends)[:-1]).sum()
        self.cfg["most_overlap"] = 0.6 if n_overlaps > 0.02 * len(starts) else 0.0
        self.cfg["labels"] = sorted({e["label"] for e in events if e.get("label")})
        self.cfg["roles"] = sorted({a["role"] for e in events for a in e.get("arguments") or ()})
        longest = int(numpy.quantile(ends - starts, 0.998, method="higher"))
        shim_of(self.model).create(
            input_width=self.initialize_encoder(examples, nlp),
            longest=min(longest, _LONGEST_EVENT),
            n_types=len(self.labels),
            n_roles=len(self.cfg["roles"]),
        )


@Language.factory(
    "event_finder",
    requires=["doc.sents"],
    assigns=["doc.spans", "span._.event_arguments"],
    default_config={
        "model": {
            "@architectures": "spacy_causal.SpanFinder.v1",
            "tok2vec": {"@architectures": "spacy_events.PieceCNN.v1"},
        },
        "threshold": 0.5,
        "spans_key": EVENTS,
        "adversarial": 1.0,
        "scorer": {"@scorers": "spacy_events.events_scorer.v1"},
    },
    default_score_weights={
        "events_best_f": 1.0,
        **dict.fromkeys(["events_f", "events_p", "events_r", "typed_events_f", "arguments_f"]),
    },
)
def make_event_finder(
    nlp: Language,
    name: str,
    model: Model,
    threshold: float,
    spans_key: str,
    adversarial: float,
    scorer: Callable | None,
) -> EventFinder:
    return EventFinder(
        nlp.vocab,
        model,
        name,
        threshold=threshold,
        spans_key=spans_key,
        adversarial=adversarial,
        scorer=scorer,
    )

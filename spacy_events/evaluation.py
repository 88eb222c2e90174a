"""Scoring a pipeline on annotated files, and listing its errors."""

import logging
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from spacy.language import Language
from spacy.training import Example

from .corpus.examples import gold_record, make_examples
from .corpus.reading import OnInvalid, Paths, ReadOptions, read_records
from .corpus.records import Record, record_labels
from .errors import InputError
from .pipe import EventPipe
from .pipelines import load_pipeline
from .scoring import event_outcomes, link_outcomes, type_outcomes

logger = logging.getLogger("spacy_events")

_OURS = ("types_", "events_", "typed_events_", "arguments_", "links_", "undirected_links_")


def evaluate(
    pipeline: str | Path | Language,
    inputs: Paths,
    *,
    gold_events: bool = False,
    count_repeats: bool = False,
    options: ReadOptions | None = None,
    on_invalid: OnInvalid = None,
    gpu_id: int = -1,
) -> tuple[dict[str, Any], Iterator[dict[str, Any]]]:
    """The scores of a pipeline on some files, and its errors, the most confident first.

    With `gold_events` it is given the data's sentences and events. With `count_repeats` a type
    that a sentence holds twice counts twice, as in the THEED paper.
    """
    nlp = pipeline if isinstance(pipeline, Language) else load_pipeline(pipeline, gpu_id=gpu_id)
    options = options or ReadOptions()
    records = list(read_records(inputs, options, on_invalid=on_invalid, fill_label_set=True))
    scores, examples = score_pipeline(
        nlp, records, gold_events=gold_events, count_repeats=count_repeats
    )
    if not scores:
        raise InputError(
            "There is nothing to score: the data annotates none of what the pipeline predicts."
        )
    return scores, _errors(examples, scores)


def score_pipeline(
    nlp: Language, records: Sequence[Record], *, gold_events: bool = False, **settings: Any
) -> tuple[dict[str, Any], list[Example]]:
    """The scores that the records annotate and the pipeline predicts, and the annotated Docs."""
    examples = list(make_examples(records, nlp, gold_events=gold_events))
    for example, doc in zip(examples, nlp.pipe(eg.predicted for eg in examples), strict=True):
        example.predicted = doc
    scores: dict[str, Any] = {}
    annotated = set().union(*map(record_labels, records))
    for _, pipe in nlp.pipeline:
        if not isinstance(pipe, EventPipe) or (gold_events and pipe.metric == "events"):
            continue
        scores |= pipe.score(examples, **settings)
        unscored = [label for label in pipe.labels if label not in annotated]
        if pipe.metric == "types" and annotated and unscored:
            logger.warning(
                "%d of the pipeline's types are not in the data or its `label_set`, and were not "
                "scored: %s.",
                len(unscored),
                ", ".join(unscored[:10] + ["..."] * (len(unscored) > 10)),
            )
    return {
        key: value
        for key, value in scores.items()
        if key.startswith(_OURS) and value not in (None, {}) and "best" not in key
    }, examples


def _errors(examples: Sequence[Example], scores: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """Where a wrong decision's score is not kept, its confidence counts as 0.5."""
    judges: dict[str, Any] = {
        "types": type_outcomes,
        "events": event_outcomes,
        "links": link_outcomes,
    }
    rows = []
    for number, example in enumerate(examples, 1):
        doc, record = example.predicted, gold_record(example)
        text = record["text"]
        for task, judge in judges.items():
            for group, found, gold, score, spans in (
                judge(doc, record) if f"{task}_f" in scores else ()
            ):
                if found and gold:
                    continue
                if score is None:
                    score = max(1 - doc.cats.get(group, 1), 0.5) if task == "types" else 0.5
                first, last = min(start for start, _ in spans), max(end for _, end in spans)
                margin = 0 if task == "types" else 60
                words = [text[start:end] for start, end in spans[task == "types" :]]
                rows.append(
                    {
                        "id": record.get("id", number),
                        "task": task,
                        "error": "false positive" if found else "miss",
                        "label": group,
                        "confidence": round(score, 4),
                        "words": " → ".join(words),
                        "text": text[max(first - margin, 0) : last + margin],
                    }
                )
    yield from sorted(rows, key=lambda row: -row["confidence"])

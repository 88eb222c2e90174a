"""Annotating records: what they already say is kept and used, and the rest is predicted."""

from collections.abc import Sequence
from contextlib import nullcontext

from spacy.language import Language
from spacy.tokens import Doc

from .corpus.docs import attach_record, doc_to_record
from .corpus.examples import input_doc
from .corpus.records import Record, document_labels, sentence_labels
from .errors import InputError

_ANNOTATIONS = (
    *("labels", "label_set", "scores", "sentences"),
    *("events", "events_cover", "links", "predicted"),
)
_MOST_STRINGS = 200_000


def annotate(
    records: Sequence[Record], nlp: Language, *, overwrite: bool = False
) -> list[Record | InputError]:
    """One batch of records with predictions added; an error in place of one that can't be done."""
    if overwrite:
        records = [{k: v for k, v in r.items() if k not in _ANNOTATIONS} for r in records]
    # In a memory zone new words are forgotten, but the tokenizer caches none: so not too soon.
    with nlp.memory_zone() if len(nlp.vocab.strings) > _MOST_STRINGS else nullcontext():
        prepared = [_prepare(record, nlp) for record in records]
        docs = nlp.pipe(doc for doc in prepared if isinstance(doc, Doc))
        return [
            _keep_given(record, doc_to_record(next(docs))) if isinstance(doc, Doc) else doc
            for record, doc in zip(records, prepared, strict=True)
        ]


def _prepare(record: Record, nlp: Language) -> Doc | InputError:
    if len(record["text"]) > nlp.max_length:
        return InputError(
            f"{record.get('id', 'A record')}: its text has {len(record['text']):,} characters, and "
            f"the limit is {nlp.max_length:,}. Split it into shorter reports."
        )
    doc = input_doc(record, nlp, sentences=True, events=True)
    attach_record(doc, record)
    return doc


def _keep_given(given: Record, found: Record) -> Record:
    """Put back what the input annotated, where a component wrote over it."""
    kept = ["links"] if given.get("links") is not None else []
    labelled = {(start, end) for start, end, _ in sentence_labels(given)}
    if document_labels(given) is not None:
        kept += ["labels", "scores"]
    if given.get("sentences") and len(labelled) == len(given["sentences"]):
        kept.append("sentences")
    elif given.get("sentences"):
        by_offsets = {(s["start"], s["end"]): s for s in found["sentences"]}
        found["sentences"] = [
            sentence if at in labelled else by_offsets.get(at, sentence)
            for sentence in given["sentences"]
            for at in [(sentence["start"], sentence["end"])]
        ]
    elif "labels" in kept and given.get("labels") is None:  # typed events say it all
        kept.append("sentences")
    for key in kept:
        if key in given:
            found[key] = given[key]
        else:
            found.pop(key, None)
    before = given.get("predicted") or ()
    found["predicted"] = [k for k in found.get("predicted") or () if k not in kept or k in before]
    return found

"""Records as spaCy's training examples."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from weakref import WeakKeyDictionary

from spacy import registry
from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example

from ..annotations import EVENTS, give_events
from ..errors import InputError
from .docs import add_events, add_sentences, doc_to_record, record_to_doc, tokenize, with_sentences
from .reading import read_records
from .records import Record

_GOLD: WeakKeyDictionary[Doc, Record] = WeakKeyDictionary()
_READ: WeakKeyDictionary[Language, dict[tuple, list[Example]]] = WeakKeyDictionary()


def gold_record(example: Example) -> Record:
    """An example's gold annotations, in characters, so that tokenization doesn't matter."""
    record = _GOLD.get(example.reference)
    if record is None:
        record = _GOLD[example.reference] = doc_to_record(example.reference)
    return record


def input_doc(
    record: Record, nlp: Language, *, sentences: bool, events: bool, spans_key: str = EVENTS
) -> Doc:
    """A Doc for the pipeline to annotate, with as much of the record as is to be given to it."""
    given = {
        "text": record["text"],
        "sentences": record.get("sentences") if sentences else None,
        "events": record.get("events") if events else None,
    }
    doc = tokenize(given, nlp)
    add_sentences(doc, given)
    if given["events"] is not None:
        add_events(doc, given, spans_key)
        give_events(doc, spans_key)
    return doc


def make_examples(
    records: Iterable[Record], nlp: Language, *, gold_events: bool = False
) -> Iterator[Example]:
    """Examples whose predicted side is raw text or, with `gold_events`, has sentences and events.

    Events that say nothing about finding events (`events_cover: []`) are always given.
    """
    keys = (getattr(pipe, "events_key", None) for _, pipe in reversed(nlp.components))
    key = next(filter(None, keys), EVENTS)
    for record in records:
        if any(event.get("label") for event in record.get("events") or ()):
            record = with_sentences(record, nlp)  # so that each sentence gets its own labels
        events = gold_events or record.get("events_cover") == []
        doc = input_doc(record, nlp, sentences=gold_events, events=events, spans_key=key)
        if gold_events and record.get("events") is None:
            doc.spans[key] = []
        example = Example(doc, record_to_doc(record, nlp))
        _GOLD[example.reference] = record
        yield example


@registry.readers("spacy_events.Corpus.v1")
def create_reader(
    path: Path | None, gold_events: bool = False, annotate: Sequence[str] = ()
) -> Callable[[Language], list[Example]]:
    """Read any supported corpus, once for each pipeline.

    `annotate` names frozen components to run once here, in place of at every training step.
    """
    if path is None:
        raise InputError("No corpus was given. Set --paths.train and --paths.dev.")

    def read(nlp: Language) -> list[Example]:
        read_before = _READ.setdefault(nlp, {})
        key = str(path), Path(path).exists() and Path(path).stat().st_mtime_ns, gold_events
        if key not in read_before:
            records = (r for r in read_records([path], fill_label_set=True) if r["text"].strip())
            examples = list(make_examples(records, nlp, gold_events=gold_events))
            if annotate:
                run_once(examples, [nlp.get_pipe(name) for name in annotate])
            read_before[key] = examples
        return read_before[key]

    return read


def run_once(examples: Sequence[Example], components: Sequence[Callable]) -> None:
    """Let components tag the predicted side of some examples, for good."""
    docs: Iterable[Doc] = (eg.predicted for eg in examples)
    for component in components:
        docs = component.pipe(docs)  # type: ignore[attr-defined]
    for doc in docs:
        doc.tensor = doc.tensor[:0].copy()

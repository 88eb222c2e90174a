"""What Prodigy's `db-out` writes: classification, spans and relations."""

from collections.abc import Iterator

from ...errors import InputError
from ..records import Record
from .marks import Arrow, Mark, Marked, json_marks
from .source import Entry, Source

ANSWERS = ("accept", "reject", "ignore")


def read(source: Source) -> Iterator[Entry]:
    return json_marks(source, _parse)


def _parse(task: Record) -> Marked:
    answer = task.get("answer", "accept")
    if answer not in ANSWERS:
        raise InputError(f"answer must be accept, reject or ignore, but it is {answer!r}")
    document = Marked({key: task[key] for key in ("id", "meta") if key in task})
    document.fields["text"] = task["text"]
    if "label" in task and "accept" not in task and answer != "ignore":
        # A yes-or-no question says nothing of other types, and its spans are only highlights.
        label = task["label"]
        document.fields |= {"labels": [label] if answer == "accept" else [], "label_set": [label]}
        document.done = False
    elif answer != "accept":
        document.notes.append("the annotations of tasks that were ignored or rejected")
        document.done = False
    else:
        _add_choices(document, task)
        _add_spans(document, task)
        # One file may join the datasets of several recipes.
        document.done = "accept" not in task or bool(document.marks)
        document.unasked = {"labels"} if "relations" in task else {"labels", "links"}
    return document


def _add_choices(document: Marked, task: Record) -> None:
    if "accept" in task:
        options = {option["id"]: option for option in task.get("options") or ()}

        def name(key: str | int) -> str:
            return key if isinstance(key, str) else options.get(key, {}).get("text", str(key))

        document.fields["labels"] = [name(key) for key in task["accept"]]
        if options:
            document.fields["label_set"] = [name(key) for key in options]


def _add_spans(document: Marked, task: Record) -> None:
    keys: dict[tuple[int, int, str], str] = {}

    def add(span: Record) -> str:
        start, end, label = span["start"], span["end"], span.get("label") or ""
        key = keys.setdefault((start, end, label), f"e{len(keys) + 1}")
        document.marks.setdefault(key, Mark([(start, end)], label, span.get("text")))
        return key

    def end_of(relation: Record, side: str) -> str:
        if relation.get(f"{side}_span"):
            return add(relation[f"{side}_span"])
        token = task["tokens"][relation[side]]
        return add(next((s for s in spans if s["start"] <= token["start"] < s["end"]), token))

    spans = [span for span in task.get("spans") or () if span.get("label")]
    for span in spans:
        add(span)
    for relation in task.get("relations") or ():
        ends = end_of(relation, "head"), end_of(relation, "child")
        document.arrows.append(Arrow(*ends, relation.get("label") or ""))

"""Label Studio's JSON export: choices, spans and relations over a text."""

from collections.abc import Iterator
from functools import partial

from ...errors import InputError
from ..records import Record
from .marks import Arrow, Mark, Marked, json_marks
from .rows import TEXT_NAMES, find_columns
from .source import Entry, Source, free_key


def read(source: Source) -> Iterator[Entry]:
    return json_marks(source, partial(_parse, text_key=source.options.text_column))


def _parse(task: Record, text_key: str | None) -> Marked:
    data = dict(task["data"])
    text = data.pop(_text_key(data, text_key))
    own = {free_key(key, data.keys() - {key}): value for key, value in data.items()}
    document = Marked({"id": task.get("id"), "text": text, **own})
    annotations = task.get("annotations") or task.get("completions") or ()
    annotations = [a for a in annotations if not (a.get("was_cancelled") or a.get("skipped"))]
    if not annotations:
        document.done = False
        return document
    *others, chosen = sorted(
        annotations, key=lambda a: (bool(a.get("ground_truth")), str(a.get("updated_at") or ""))
    )
    document.notes += ["annotations other than a task's ground truth or latest"] * len(others)
    for result in chosen["result"]:
        _add(document, result)
    return document


def _text_key(data: Record, given: str | None) -> str:
    keys = [key for key, value in data.items() if isinstance(value, str)]
    found = [keys[i] for i in find_columns(keys, given, TEXT_NAMES)] or ([] if given else keys)
    if len(found) != 1:
        raise InputError(f"name the key of the text with --text-column; the data has {[*data]}")
    return found[0]


def _add(document: Marked, result: Record) -> None:
    kind, value = result["type"], result.get("value") or {}
    if kind == "relation":
        ends, direction = [result["from_id"], result["to_id"]], result.get("direction")
        source, target = ends[::-1] if direction == "left" else ends
        for label in result.get("labels") or [""]:
            document.arrows.append(Arrow(source, target, label, direction != "bi"))
    elif kind == "labels":
        for label in value.get("labels") or [""]:
            key = result.get("id") or "span"
            while key in document.marks:  # a span with several labels is several events
                key += "+"
            document.marks[key] = Mark([(value["start"], value["end"])], label, value.get("text"))
    elif kind in ("choices", "taxonomy") and "start" not in value:
        labels = value[kind] if kind == "choices" else map(":".join, value[kind])
        document.fields.setdefault("labels", []).extend(labels)
    else:
        document.notes.append(f"the {kind} results of {result.get('from_name')!r}")

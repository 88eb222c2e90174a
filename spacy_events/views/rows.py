"""What the rows of a table say."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, Literal, NamedTuple

from .report import Report

Rows = Literal["reports", "types", "links"]


class Table(NamedTuple):
    """A name, our own columns, their values in each of a report's rows, and if its text shows."""

    name: str
    columns: list[str]
    rows: Callable[[Report], Iterator[list[Any]]]
    has_text: bool = False


def _listed(items: Iterable[object]) -> str:
    return "; ".join(map(str, items))


def _report_rows(report: Report) -> Iterator[list[Any]]:
    labels = (found.label for found in report.types)
    yield [_listed(labels), _listed(report.events), _listed(report.links), len(report.links)]


def _type_rows(report: Report) -> Iterator[list[Any]]:
    for sentence in report.sentences:
        for found in sentence.types:
            evidence = report.words(*found.evidence) if found.evidence else None
            yield [found.label, found.score, evidence, report.words(sentence.start, sentence.end)]
    for found in report.unplaced_types():
        yield [found.label, found.score, None, None]


def _link_rows(report: Report) -> Iterator[list[Any]]:
    for link in report.links:
        cause, effect = link.cause, link.effect
        yield [
            *(cause.words, cause.label, effect.words, effect.label, link.score, link.directed),
            *(report.context(cause), report.context(effect)),
        ]


TABLES = {
    "reports": Table(
        "reports", ["event_types", "events", "causal_links", "link_count"], _report_rows, True
    ),
    "types": Table("types", ["type", "score", "evidence", "sentence"], _type_rows),
    "links": Table(
        "links",
        ["cause", "cause_type", "effect", "effect_type", "score", "directed"]
        + ["cause_sentence", "effect_sentence"],
        _link_rows,
    ),
}

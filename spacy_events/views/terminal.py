"""Records as they read on a terminal."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import TextIO

from rich.console import Console
from rich.text import Text

from ..corpus.records import Record
from .report import Event, Link, Report, one_line, reports

# Line breaks become spaces, and no text may turn the writing direction of what follows it.
_FLAT = str.maketrans("\t\n\r\u202a\u202b\u202d\u202e\u2066\u2067\u2068", "   " + "\ufffd" * 7)


def print_records(records: Iterable[Record], file: TextIO) -> None:
    """Print each record as it comes: every sentence, then what was found in it."""
    console = Console(file=file)
    for report in reports(records):
        console.print(*_lines(report), sep="\n", end="\n\n")


def _lines(report: Report) -> Iterator[Text]:
    yield Text(one_line(report.id).translate(_FLAT), style="bold reverse")
    if types := report.unplaced_types():
        yield _finding("types", types, "magenta")
    events: dict[int, list[Event]] = defaultdict(list)
    links: dict[int, list[Link]] = defaultdict(list)
    for event in report.events:
        for i in report.holding(event):
            events[i].append(event)
    for link in report.links:
        links[max(report.holding(link.cause)[0], report.holding(link.effect)[0])].append(link)
    for i, passage in enumerate(report.passages):
        words = report.text[passage.start : passage.end].translate(_FLAT)
        start = passage.end - len(words.lstrip())
        text = Text(words.strip())
        for event in events[i]:
            text.stylize("bold cyan", max(event.start - start, 0), max(event.end - start, 0))
        yield text
        if passage.types:
            yield _finding("types", passage.types, "magenta")
        if starting := [event for event in events[i] if event.start >= passage.start]:
            yield _finding("events", starting, "cyan")
        for link in links[i]:
            yield _finding("link", [link], "bold")
    if not (report.types or report.events):
        yield Text("  no events found", style="dim")


def _finding(name: str, items: Iterable[object], style: str) -> Text:
    found = ", ".join(map(str, items)).translate(_FLAT)
    return Text.assemble((f"  {name:7}", "dim"), (found, style))

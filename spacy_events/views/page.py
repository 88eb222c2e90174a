"""Reports and their causal graph as one self-contained HTML page."""

from __future__ import annotations

import html
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache
from itertools import count, pairwise
from typing import TYPE_CHECKING, Any

from ..corpus.records import Record
from .graph import GraphBuilder
from .report import Event, Report, Sentence, Type, one_line, reports

if TYPE_CHECKING:
    import jinja2
    import networkx as nx
    from spacy.tokens import Doc

MAX_DRAWN = 30


class Page(str):
    """A whole HTML document. A notebook shows it in a frame, apart from its own styles."""

    def _repr_html_(self) -> str:
        style = "width: 100%; height: 600px; border: 0"
        return f'<iframe title="Events" style="{style}" srcdoc="{html.escape(self)}"></iframe>'

    def __repr__(self) -> str:
        return f"<Page: {len(self):,} characters of HTML>"


def render(docs: Doc | Record | Iterable[Doc | Record], *, lang: str = "") -> Page:
    """Show events, types and causal links. `lang` helps the browser to choose fonts."""
    builder = GraphBuilder("type")
    hues = (round(n * 137.5 + 210) % 360 for n in count())  # the golden angle keeps them apart
    shared = {"hues": defaultdict(hues.__next__), "node": builder.node}
    template = _templates().get_template("report.html")
    articles, totals = [], Counter({"report": 0, "event": 0, "causal link": 0})
    for report in reports(docs):
        builder.add(report)
        totals.update({"report": 1, "event": len(report.events), "causal link": len(report.links)})
        numbers = {event: number for number, event in enumerate(dict.fromkeys(report.events))}
        articles.append(
            template.render(shared, report=report, passages=_marked(report), numbers=numbers)
        )
    page = _templates().get_template("page.html")
    overview = _overview(builder.graph())
    return Page(page.render(shared | overview, articles=articles, totals=totals, lang=lang))


@cache
def _templates() -> jinja2.Environment:
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters["one_line"] = one_line
    return environment


def _overview(graph: nx.DiGraph) -> dict[str, Any]:
    """The linked pairs, commonest first, and a drawing of the first few."""
    from .layout import BOX_HEIGHT, draw

    # A pair that is only ever linked with no direction is one line, not one each way.
    pairs = [
        (cause, effect)
        for cause, effect, n in graph.edges(data="count")
        if n or (cause <= effect and not graph[effect][cause]["count"])
    ]
    pairs.sort(key=lambda pair: (-graph.edges[pair]["weight"], -graph.edges[pair]["score"]))
    drawn = pairs[:MAX_DRAWN]
    return {
        "graph": graph,
        "pairs": pairs,
        "n_drawn": len(drawn),
        "drawings": draw(drawn),
        "box_height": BOX_HEIGHT,
    }


@dataclass
class _Piece:
    """Text in which no mark starts or ends. Marks may overlap, so they can't be nested tags."""

    text: str
    events: list[Event] = field(default_factory=list)
    ending: list[Event] = field(default_factory=list)
    evidence: list[Type] = field(default_factory=list)


def _marked(report: Report) -> Iterator[tuple[Sentence, list[_Piece]]]:
    passages = report.passages
    shown = [(found, found.evidence) for p in passages for found in p.types if found.evidence]
    places = [(x.start, x.end) for x in passages] + [(x.start, x.end) for x in report.events]
    cuts = sorted({cut for place in (*places, *(at for _, at in shown)) for cut in place})
    pieces = [_Piece(report.text[start:end]) for start, end in pairwise(cuts)]

    def between(start: int, end: int) -> list[_Piece]:
        return pieces[bisect_left(cuts, start) : bisect_left(cuts, end)]

    for event in sorted(report.events, key=lambda event: event.end - event.start):
        inside = between(event.start, event.end)
        for piece in inside:
            piece.events.append(event)
        if inside:
            inside[-1].ending.append(event)
    for found, at in shown:
        for piece in between(*at):
            piece.evidence.append(found)
    for passage in passages:
        if inside := between(passage.start, passage.end):
            inside[0].text = inside[0].text.lstrip()
            inside[-1].text = inside[-1].text.rstrip()
        yield passage, inside

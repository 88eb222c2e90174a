"""The causal graph of a collection."""

from __future__ import annotations

import json
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, get_args

from ..corpus.records import Record
from .report import Event, Report, reports, visible

if TYPE_CHECKING:
    import networkx as nx
    from spacy.tokens import Doc

Merge = Literal["type", "trigger"]


def to_graph(
    docs: Doc | Record | Iterable[Doc | Record], *, merge: Merge | None = "type"
) -> nx.DiGraph:
    """A graph with an edge from each cause to its effect.

    A node is an event type, a trigger in lower case, or with `merge=None` one mention. An event
    with no type goes by its trigger. Nodes have `label`, `type` and `count`. Edges have `count`,
    `undirected`, `weight`, `score`, `sources` and `example`: see docs/outputs.md.
    """
    builder = GraphBuilder(merge)
    for report in reports(docs):
        builder.add(report)
    return builder.graph()


def write_graphml(graph: nx.DiGraph, path: Path | str) -> None:
    """Save a graph from `to_graph`. GraphML has no lists, so `sources` is written as JSON."""
    import networkx as nx

    graph = graph.copy()
    for *_, edge in graph.edges(data=True):
        readable = json.dumps(edge["sources"], ensure_ascii=False)
        edge["sources"] = readable if readable.isprintable() else json.dumps(edge["sources"])
    nx.write_graphml(graph, path, named_key_ids=True)


@dataclass
class _Edge:
    count: int = 0
    undirected: int = 0
    total: float = 0.0
    best: tuple[float, str] = (float("-inf"), "")
    sources: dict[int, Any] = field(default_factory=dict)

    def attributes(self) -> dict[str, Any]:
        return {
            "count": self.count,
            "undirected": self.undirected,
            "weight": self.count + self.undirected / 2,
            "score": round(self.total / (self.count + self.undirected), 4),
            "sources": list(self.sources.values()),
            "example": self.best[1],
        }


class GraphBuilder:
    """Counts events and links one report at a time, and keeps no report."""

    def __init__(self, merge: Merge | None = "type") -> None:
        if merge not in (*get_args(Merge), None):
            raise ValueError(f"merge must be 'type', 'trigger' or None, not {merge!r}.")
        self.merge = merge
        self._nodes: dict[str, dict[str, Any]] = {}
        self._types: dict[str, Counter[str]] = defaultdict(Counter)
        self._edges: dict[tuple[str, str], _Edge] = defaultdict(_Edge)

    def node(self, report: Report, event: Event) -> str:
        if self.merge is None:
            return f"{report.number}:{event.start}-{event.end}"
        return event.label if self.merge == "type" and event.label else event.words.lower()

    def add(self, report: Report) -> None:
        for event in report.events:
            name = self.node(report, event)
            self._types[name][event.label] += 1
            if self.merge is None:
                at = {"source": visible(report.id), "start": event.start, "end": event.end}
                self._nodes[name] = {"label": event.words, **at}
        for link in report.links:
            ends = self.node(report, link.cause), self.node(report, link.effect)
            score = 1.0 if link.score is None else link.score
            for pair in [ends] if link.directed else dict.fromkeys([ends, (ends[1], ends[0])]):
                edge = self._edges[pair]
                edge.count += link.directed
                edge.undirected += not link.directed
                edge.total += score
                edge.sources[report.number] = report.id
                if score > edge.best[0]:
                    edge.best = score, report.context(link.cause, link.effect)

    def graph(self) -> nx.DiGraph:
        import networkx as nx

        graph = nx.DiGraph()
        for name, types in self._types.items():
            node = self._nodes.get(name, {"label": name})
            graph.add_node(name, **node, type=types.most_common(1)[0][0], count=types.total())
        graph.add_edges_from((*pair, edge.attributes()) for pair, edge in self._edges.items())
        return graph

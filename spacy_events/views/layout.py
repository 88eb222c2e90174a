"""A causal graph drawn in layers, from causes on the left to effects on the right."""

from collections import defaultdict
from collections.abc import Hashable
from dataclasses import dataclass
from itertools import pairwise
from statistics import fmean

import networkx as nx
from rich.cells import cell_len, set_cell_size

Pair = tuple[str, str]

BOX_HEIGHT, ROW, LANE, MARGIN = 26, 46, 14, 14
WIDTH, MIN_GAP, MAX_GAP = 1080, 48, 130
LETTER, MAX_LETTERS = 7.2, 24


@dataclass
class Box:
    """An event's box, or with no caption a place where a long edge crosses a layer."""

    caption: str = ""
    x: float = 0
    y: float = 0
    width: float = 0


@dataclass
class Drawing:
    width: float
    height: float
    boxes: dict[str, Box]
    paths: dict[Pair, str]


def draw(pairs: list[Pair]) -> list[Drawing]:
    """One drawing for each connected part. In a cycle, the pair given last runs right to left."""
    parts = sorted(nx.connected_components(nx.Graph(pairs)), key=len, reverse=True)
    return [_draw_part([pair for pair in pairs if pair[0] in part]) for part in parts]


def _draw_part(pairs: list[Pair]) -> Drawing:
    depth = _depths(pairs)
    named = {name: Box(_caption(name)) for name in depth}
    boxes: dict[Hashable, Box] = dict(named.items())
    layers: dict[int, list[Hashable]] = defaultdict(list)
    for name in depth:
        layers[depth[name]].append(name)
    routes: dict[Pair, list[Hashable]] = {}
    for pair in pairs:
        left, right = sorted(pair, key=depth.__getitem__)
        crossings = [(pair, layer) for layer in range(depth[left] + 1, depth[right])]
        for crossing in crossings:
            boxes[crossing] = Box()
            layers[crossing[1]].append(crossing)
        if left != right:
            routes[pair] = [left, *crossings, right]
    steps = nx.DiGraph(step for route in routes.values() for step in pairwise(route))
    steps.add_nodes_from(boxes)
    columns = [layers[layer] for layer in sorted(layers)]
    width, height = _place(columns, boxes, steps)
    paths = _paths(routes, boxes)
    for name in (cause for cause, effect in pairs if cause == effect):
        x, y = named[name].x + named[name].width / 2, named[name].y - BOX_HEIGHT / 2
        paths[name, name] = f"M{x - 14:.0f},{y:.0f} c0,-20 26,-20 28,-8 v1"
    return Drawing(width, height, named, paths)


def _caption(name: str) -> str:
    fits = cell_len(name) <= MAX_LETTERS
    return (name or " ") if fits else set_cell_size(name, MAX_LETTERS - 1).rstrip() + "…"


def _depths(pairs: list[Pair]) -> dict[str, int]:
    """Each event's layer: after all its causes, and a first cause just before its effects."""
    dag = nx.DiGraph()
    for cause, effect in pairs:
        dag.add_nodes_from([cause, effect])
        if not nx.has_path(dag, effect, cause):
            dag.add_edge(cause, effect)
    depth = {name: i for i, layer in enumerate(nx.topological_generations(dag)) for name in layer}
    for name in reversed(depth):
        if dag.out_degree(name) > dag.in_degree(name):
            depth[name] = min(depth[effect] for effect in dag[name]) - 1
    return depth


def _place(
    columns: list[list[Hashable]], boxes: dict[Hashable, Box], steps: nx.DiGraph
) -> tuple[float, float]:
    """Sort each column by where its neighbours are, to and fro, which removes most crossings."""

    def room(key: Hashable) -> int:
        return ROW if boxes[key].caption else LANE

    height = max(sum(map(room, column)) for column in columns) + 2 * MARGIN
    for neighbours, step in [(steps.pred, 1), (steps.succ, -1)] * 3 + [(steps.pred, 1)]:
        for column in columns[::step]:
            column.sort(key=lambda key: fmean(boxes[k].y for k in neighbours[key] or [key]))
            spare = (height - 2 * MARGIN - sum(map(room, column))) / len(column)
            y = float(MARGIN)
            for key in column:
                boxes[key].y = y + (room(key) + spare) / 2
                y += room(key) + spare
    widths = [max(cell_len(boxes[k].caption) * LETTER + 24 for k in column) for column in columns]
    widths = [max(width, 64) for width in widths]
    gap = min(max((WIDTH - sum(widths)) / max(len(columns) - 1, 1), MIN_GAP), MAX_GAP)
    x = 2.0
    for column, width in zip(columns, widths, strict=True):
        for key in column:
            boxes[key].x, boxes[key].width = x, width
        x += width + gap
    return x - gap + 2, height


def _paths(routes: dict[Pair, list[Hashable]], boxes: dict[Hashable, Box]) -> dict[Pair, str]:
    """An SVG path for each pair. The edges that meet one side of a box are spread along it."""
    sides: dict[tuple[Hashable, int], list[tuple[float, Pair]]] = defaultdict(list)
    for pair, route in routes.items():
        for left, right in pairwise(route):
            sides[left, 1].append((boxes[right].y, pair))
            sides[right, 0].append((boxes[left].y, pair))
    points: dict[Pair, list[tuple[float, float]]] = defaultdict(list)
    for (key, side), edges in sides.items():
        box = boxes[key]
        for i, (_, pair) in enumerate(sorted(edges)):
            y = box.y + BOX_HEIGHT * ((i + 0.5) / len(edges) - 0.5)
            points[pair].append((box.x + side * box.width, y))
    paths = {}
    for pair, route in routes.items():
        way = sorted(points[pair], reverse=route[0] != pair[0])
        end, lead = way[-1], 9 if route[0] == pair[0] else -9
        way[-1] = end[0] - lead, end[1]  # a straight end, for the arrowhead to sit on
        curves = (
            f"C{(x0 + x1) / 2:.0f},{y0:.0f} {(x0 + x1) / 2:.0f},{y1:.0f} {x1:.0f},{y1:.0f}"
            for (x0, y0), (x1, y1) in pairwise(way)
        )
        paths[pair] = f"M{way[0][0]:.0f},{way[0][1]:.0f} {' '.join(curves)} h{lead / 9:.0f}"
    return paths

"""Lay a directed graph out in layers: a small version of Sugiyama's method."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from statistics import fmean

_SWEEPS = 4

Neighbours = dict[int, list[int]]


@dataclass
class Layout:
    """The layer and row of each node, and the path of each edge.

    Numbers after the last node's are bends: a long edge has one in each layer that it crosses.
    """

    layers: dict[int, int]
    rows: dict[int, float]  # at least 1 apart within a layer
    paths: list[list[int]]  # each edge, from its source to its target; one that closes a cycle runs backwards


def lay_out(count: int, edges: set[tuple[int, int]]) -> Layout:
    """Nodes are numbered from 0, and no edge leads from a node to itself."""
    layers = _layers(count, sorted(edges))
    paths = []
    before: Neighbours = defaultdict(list)
    after: Neighbours = defaultdict(list)
    for source, target in sorted(edges):
        step = 1 if layers[source] < layers[target] else -1
        bends = dict(enumerate(range(layers[source] + step, layers[target], step), len(layers)))
        layers |= bends
        paths.append([source, *bends, target])
        for left, right in pairwise(paths[-1][::step]):
            after[left].append(right)
            before[right].append(left)

    rows: dict[int, float] = {}
    either_way = {node: after[node] + before[node] for node in layers}
    seen: set[int] = set()
    bottom = 0.0
    # Parts that no edge joins stand one below the other, and lone nodes last.
    for start in sorted(range(count), key=lambda node: (not either_way[node], layers[node])):
        if start not in seen:
            part = _rows(_depth_first([start], either_way, seen), layers, before, after)
            shift = bottom - min(part.values())
            rows |= {node: round(row + shift, 2) for node, row in part.items()}
            bottom = max(part.values()) + shift + 1
    return Layout(layers, rows, paths)


def _depth_first(starts: Iterable[int], onward: Neighbours, seen: set[int]) -> Iterator[int]:
    """Each node, once all that it leads to has been given."""
    stack = [(-1, iter(starts))]
    while stack:
        node = next((node for node in stack[-1][1] if node not in seen), None)
        if node is not None:
            seen.add(node)
            stack.append((node, iter(onward[node])))
        elif (done := stack.pop()[0]) >= 0:
            yield done


def _layers(count: int, edges: list[tuple[int, int]]) -> dict[int, int]:
    """Each node stands one layer after the last that leads to it, not counting edges that close a cycle."""
    onward: Neighbours = defaultdict(list)
    for source, target in edges:
        onward[source].append(target)
    targets = {target for _, target in edges}
    order = list(_depth_first(sorted(range(count), key=targets.__contains__), onward, set()))
    layers = dict.fromkeys(range(count), 0)
    placed = set()
    for node in reversed(order):
        placed.add(node)
        for target in onward[node]:
            if target not in placed:
                layers[target] = max(layers[target], layers[node] + 1)
    return layers


def _rows(nodes: Iterable[int], layers: dict[int, int], before: Neighbours, after: Neighbours) -> dict[int, float]:
    """Sweep to and fro, moving each node towards its neighbours. Depth first, a tree starts with no crossing."""
    columns: Neighbours = defaultdict(list)
    for node in nodes:
        columns[layers[node]].append(node)
    rows = {node: float(row) for column in columns.values() for row, node in enumerate(column)}
    for backwards in (False, True) * _SWEEPS:
        for layer in sorted(columns, reverse=backwards):
            wanted = {}
            for node in columns[layer]:
                near = (after[node] or before[node]) if backwards else (before[node] or after[node])
                wanted[node] = fmean(rows[other] for other in near) if near else rows[node]
            # On the way back the order holds, or a parent would pass a sibling that has no children.
            if not backwards:
                columns[layer].sort(key=wanted.__getitem__)
            rows.update(zip(columns[layer], _spread(wanted[node] for node in columns[layer]), strict=True))
    return rows


def _spread(wanted: Iterable[float]) -> list[float]:
    """The nearest rows that keep this order and are 1 apart. Nodes that would overlap move as one block."""
    blocks: list[tuple[float, int]] = []  # first row, and size
    for top in wanted:
        size = 1
        while blocks and sum(blocks[-1]) > top:
            above, more = blocks.pop()
            top = (above * more + (top - more) * size) / (more + size)
            size += more
        blocks.append((top, size))
    return [top + row for top, size in blocks for row in range(size)]

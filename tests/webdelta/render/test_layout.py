"""Layers, rows and paths, for graphs of any shape."""

import random
from itertools import combinations, pairwise

from webdelta.render.pictures.layout import lay_out


def test_no_nodes_overlap_and_every_edge_goes_layer_by_layer():
    chance = random.Random(1)
    for count in range(40):
        edges = {tuple(chance.sample(range(count), 2)) for _ in range(chance.randrange(2 * count) if count > 1 else 0)}
        layout = lay_out(count, edges)
        assert sorted((path[0], path[-1]) for path in layout.paths) == sorted(edges)
        for path in layout.paths:
            assert {layout.layers[b] - layout.layers[a] for a, b in pairwise(path)} in ({1}, {-1})
        places = sorted((layer, layout.rows[node]) for node, layer in layout.layers.items())
        assert all(
            row >= 0 and (layer < next_layer or below - row > 0.98)
            for (layer, row), (next_layer, below) in pairwise(places)
        )


def test_a_tree_runs_forwards_and_has_no_crossing():
    chance = random.Random(2)
    for count in range(2, 60):
        names = chance.sample(range(count), count)
        edges = {(names[chance.randrange(child)], names[child]) for child in range(1, count)}
        layout = lay_out(count, edges)
        layers, rows = layout.layers, layout.rows
        assert all(layers[child] == layers[parent] + 1 for parent, child in edges)
        for (a, b), (c, d) in combinations(edges, 2):
            assert layers[a] != layers[c] or (rows[a] - rows[c]) * (rows[b] - rows[d]) >= 0


def test_a_long_chain_is_a_straight_line():
    assert set(lay_out(2000, set(pairwise(range(2000)))).rows.values()) == {0}

"""A brute-force engine for tiny sites. It lists every chain of links and every assignment of pages."""

import random
from dataclasses import dataclass
from itertools import pairwise, product

from tests.support.site import page

HOST = "https://site.test"
ABSENT = "n"


@dataclass
class Web:
    titles: dict  # by URL
    texts: dict
    anchors: dict  # by (source, target), the labels; a target need not exist

    def markup(self):
        links = {
            url: [(t, label) for (s, t), labels in self.anchors.items() if s == url for label in labels]
            for url in self.titles
        }
        return {url.removeprefix(HOST): page(title, self.texts[url], links[url]) for url, title in self.titles.items()}

    def version(self, url):
        return (
            self.titles[url],
            self.texts[url],
            [(t, labels) for (s, t), labels in self.anchors.items() if s == url],
        )


@dataclass
class Pattern:
    """Each alternative is a list of (source, target, label or None, least, most). The target `n` stands after NOT."""

    starts: dict  # by variable, the URLs
    words: dict  # by variable, what its title contains
    alternatives: list

    def text(self):
        lines = [f"{v}[url] IN ({', '.join(map(repr, urls))})" for v, urls in self.starts.items()]
        lines += [f'{v}[title] CONTAINS "{word}"' for v, word in self.words.items()]
        labels = {edge[2] for edges in self.alternatives for edge in edges} - {None}
        lines += [f'{label}[label] EQUALS "{label}"' for label in sorted(labels)]
        written = [
            " AND ".join(f"{'NOT ' * (y == ABSENT)}{x}<{e or '-'}{{{m},{n}}}>{y}" for x, y, e, m, n in edges)
            for edges in self.alternatives
        ]
        return "\n".join([*lines, " OR ".join(f"({edges})" for edges in written)])


def random_web(rng, size=7):
    urls = [f"{HOST}/p{i}.html" for i in range(size)]
    density = rng.choice([0.2, 0.3, 0.45])
    titles = {
        url: " ".join([f"n{i}", *(w for w in ("red", "blue") if rng.random() < 0.55)]) for i, url in enumerate(urls)
    }
    pairs = [(s, t) for s in urls for t in urls if rng.random() < density or (s, t) == (urls[0], urls[1])]
    return Web(
        titles,
        dict.fromkeys(urls, ""),
        {pair: rng.choice([["go"], ["go"], ["see"], ["see", "go"]]) for pair in pairs},
    )


def changed_web(rng, web):
    other = random_web(rng, len(web.titles) + 1)
    keep = [url for i, url in enumerate(other.titles) if i < 2 or rng.random() < 0.9]
    titles = {url: (web if url in web.titles and rng.random() < 0.85 else other).titles[url] for url in keep}
    texts = {url: "edited" if rng.random() < 0.15 else "" for url in keep}
    anchors = {pair: labels for pair, labels in web.anchors.items() if rng.random() < 0.93}
    anchors |= {pair: labels for pair, labels in other.anchors.items() if rng.random() < 0.12}
    return Web(titles, texts, {pair: labels for pair, labels in anchors.items() if pair[0] in titles})


SHAPES = {
    "chain": [["ab", "bc"]],
    "fork": [["ab", "bc", "bd"]],
    "deep fork": [["ab", "ac", "cd"]],
    "diamond": [["ab", "ac", "bd", "cd"]],
    "low diamond": [["ab", "bc", "bd", "ce", "de"]],
    "triangle": [["ab", "bc", "bd", "cd"]],
    "two starts": [["ac", "bc", "cd"]],
    "or": [["ab", "bc"], ["ab", "bd"], ["ac"]],
    "not": [["ab", "bn"]],
    "not in a fork": [["ab", "bc", "cn", "bd"]],
    "not or": [["ab", "bn"], ["ab", "bc"]],
}
TREES = ("chain", "fork", "deep fork")


def random_case(shape, seed):
    rng = random.Random(f"{shape} {seed}")
    web = random_web(rng)
    bounds = [(1, 1), (1, 2), (1, 3), (1, 3), (0, 2), (2, 2), (2, 4), (3, 4)]
    edges = {
        xy: (*xy, rng.choice([None, None, "go"]), *rng.choice(bounds)) for option in SHAPES[shape] for xy in option
    }
    variables = sorted({v for xy in edges for v in xy})
    urls = list(web.titles)
    starts = {v: urls[: rng.choice([1, 2])] for v in variables if not any(xy[1] == v for xy in edges)}
    words = {v: rng.choice(["red", "blue"]) for v in variables if v not in starts and rng.random() < 0.6}
    return rng, web, Pattern(starts, words, [[edges[xy] for xy in option] for option in SHAPES[shape]])


def routes(web, edge):
    """By (source, target): the shortest chain, and of those the lowest."""
    _, _, label, least, most = edge
    links = [pair for pair, labels in web.anchors.items() if pair[1] in web.titles and label in (None, *labels)]
    best, chains = {}, [(url,) for url in web.titles]
    for length in range(most + 1):
        for chain in sorted(chains):
            if length >= least and (chain[0] != chain[-1] or least == 0):
                best.setdefault((chain[0], chain[-1]), chain)
        chains = [(*c, t) for c in chains for s, t in links if s == c[-1] and (s, t) not in pairwise(c)]
    return best


def matches(web, pattern):
    """Every match, as (bindings, {edge: route})."""
    found = []
    for option in pattern.alternatives:
        edges = [edge for edge in option if edge[1] != ABSENT]
        barred = {
            (edge[0], source)
            for edge in set(option) - set(edges)
            for source, target in routes(web, edge)
            if pattern.words.get(ABSENT, "") in web.titles[target]
        }
        variables = sorted({v for edge in edges for v in edge[:2]})
        chains = {edge: routes(web, edge) for edge in edges}
        pools = [
            [
                u
                for u in pattern.starts.get(v, web.titles)
                if u in web.titles and pattern.words.get(v, "") in web.titles[u]
            ]
            for v in variables
        ]
        for urls in product(*pools):
            bound = dict(zip(variables, urls, strict=True))
            if barred.isdisjoint(bound.items()) and all(
                (bound[edge[0]], bound[edge[1]]) in chains[edge] for edge in edges
            ):
                found.append((bound, {edge: chains[edge][bound[edge[0]], bound[edge[1]]] for edge in edges}))
    return found


def shape_of(bindings, links):
    return frozenset(bindings.items()), frozenset(links)


def shapes(found):
    return {shape_of(bound, (pair for route in chains.values() for pair in pairwise(route))) for bound, chains in found}


def nearest_table(web, pattern):
    """For a tree-shaped query: one tuple for each (variable, page) that no page stands under."""
    (edges,), found = pattern.alternatives, matches(web, pattern)
    offers = {edge: {chains[edge] for _, chains in found} for edge in edges}

    def standing(edge, url):
        return min((route for route in offers[edge] if route[-1] == url), key=lambda route: (len(route), route))

    def around(variable, url):
        bound, chosen = {variable: url}, {}
        while up := [edge for edge in edges if edge[1] in bound and edge not in chosen]:
            chosen[up[0]] = standing(up[0], bound[up[0][1]])
            bound[up[0][0]] = chosen[up[0]][0]
        for edge in (edge for edge in edges if edge not in chosen):
            sibling = next((route for other, route in chosen.items() if other[0] == edge[0]), ())
            chosen[edge] = min(
                (route for route in offers[edge] if route[0] == bound[edge[0]]),
                key=lambda r: (
                    r != standing(edge, r[-1]),
                    -sum(r[:n] == sibling[:n] for n in range(len(r) + 1)),
                    len(r),
                    r,
                ),
            )
            bound[edge[1]] = chosen[edge][-1]
        return bound, chosen

    parents = {(edge[0], standing(edge, route[-1])[0]) for edge in edges for route in offers[edge]}
    return shapes(around(*pair) for pair in {pair for bound, _ in found for pair in bound.items()} - parents)

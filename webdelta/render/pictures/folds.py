"""Fold the pages of a large delta into nested groups, each small enough to draw."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field

from webdelta.text import clipped

MAX_OPEN = 40  # pages drawn one by one
MAX_FOLDS = 20  # side by side


@dataclass
class Node:
    """One page in the picture of a delta."""

    url: str
    title: str
    kind: str  # added, removed, modified, moved, unknown or unchanged
    route: list[str]
    change: str = ""
    reason: str = ""
    variables: list[str] = field(default_factory=list)


@dataclass
class Fold:
    """A group of pages that is drawn as one box until it is opened."""

    label: str
    pages: list[Node]
    inside: list["Fold | Node"]

    @property
    def route(self) -> list[str]:
        """As far as the routes to all of its pages agree."""
        return _shared([page.route[:-1] for page in self.pages if len(page.route) > 1] or [[]])


def folded(pages: list[Node]) -> list[Fold | Node]:
    """The pages in groups: by folder; in one folder, by the page that they lie behind; else in alphabetical runs."""
    if len(pages) <= MAX_OPEN:
        return list(pages)
    steps = len(_shared([page.url.split("/")[:-1] for page in pages]))
    hops = len(_shared([page.route[:-1] for page in pages]))

    def folder(page: Node) -> str:
        parts = page.url.split("/")
        return "/".join(parts[max(steps - 1, 2) : steps + 1]) + "/" if len(parts) > steps + 1 else ""

    def behind(page: Node) -> str:
        return page.route[hops] if len(page.route) > hops + 1 else ""

    for key, label in ((folder, "{}"), (behind, "behind {}")):
        groups = _grouped(pages, key)
        loose = groups.pop("", []) + [page for group in groups.values() if len(group) < 3 for page in group]
        large = {name: group for name, group in groups.items() if len(group) >= 3}
        if 0 < len(large) <= MAX_FOLDS and len(loose) < len(pages):
            names = {
                name: label.format(name.rstrip("/").rpartition("/")[2] if key is behind else name) for name in large
            }
            return [*folded(loose), *(Fold(names[name], group, folded(group)) for name, group in large.items())]
    ordered = sorted(pages, key=lambda page: page.url)
    size = max(MAX_OPEN, -(-len(ordered) // MAX_FOLDS))
    runs = [ordered[start : start + size] for start in range(0, len(ordered), size)]
    return [Fold(" to ".join(_short(run[end], steps) for end in (0, -1)), run, folded(run)) for run in runs]


def _grouped(pages: list[Node], key: Callable[[Node], str]) -> dict[str, list[Node]]:
    groups = defaultdict(list)
    for page in pages:
        groups[key(page)].append(page)
    return dict(groups)


def _short(page: Node, steps: int) -> str:
    return clipped("/".join(page.url.split("/")[steps:]) or "/", 18)


def _shared(lists: list[list[str]]) -> list[str]:
    low, high = min(lists), max(lists)
    return low[: next((i for i, (a, b) in enumerate(zip(low, high, strict=False)) if a != b), len(low))]

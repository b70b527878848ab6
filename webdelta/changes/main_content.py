"""A second opinion on which lines are a page's main content, from a small model.

`benchmarks/train_main_content.py` makes its weights from the pages of WCXB (Murrough Foley, CC-BY 4.0).
"""

import json
import math
from functools import cache, cached_property
from importlib.resources import files
from typing import Any

from crawler.content.extracted import Content
from webdelta.changes.line_features import LineFeatures

# It was trained on whole pages of real sites, and knows nothing of a page that is much smaller or larger.
MIN_LINES = 30
MAX_LINES = 20_000


class MainContent:
    """The model's view of one version of a page."""

    def __init__(self, content: Content) -> None:
        self._content = content
        self._chances: dict[int, float] = {}
        self.is_known = bool(content.layout.nesting) and MIN_LINES <= len(content.lines) <= MAX_LINES

    def chance(self, line: int) -> float:
        """That this line is main content."""
        if not self.is_known:
            return 1
        if line not in self._chances:
            self._chances[line] = predict(_model(), self._features.name_words(line), self._features.numbers(line))
        return self._chances[line]

    @cached_property
    def _features(self) -> LineFeatures:
        return LineFeatures(self._content)


def predict(model: dict[str, Any], name_words: set[str], numbers: list[float]) -> float:
    """The words add up to one more number. Each tree's node is a score, or [feature, threshold, lower, higher]."""
    weights = model["words"]
    numbers = [*numbers, math.fsum(weights.get(word, 0) for word in name_words)]
    score = 0.0
    for node in model["trees"]:
        while type(node) is list:
            node = node[2] if numbers[node[0]] <= node[1] else node[3]
        score += node
    return 1 / (1 + math.exp(-score))


@cache
def _model() -> dict[str, Any]:
    return dict(json.loads(files(__package__).joinpath("main_content.json").read_bytes()))

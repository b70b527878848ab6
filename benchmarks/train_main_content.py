"""Train the model of main content, and write its weights into the package. Needs `pip install scikit-learn`.

A logistic regression turns the names around a line into one number. Boosted trees take that and the line's measures.
A line's label is whether the text that WCXB's reviewers marked as main content holds it.
"""

import json
import random
import re
from collections import Counter
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

import numpy as np
import wcxb
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from crawler.content.extract import Region
from webdelta.changes import main_content
from webdelta.changes.line_features import LineFeatures

SAMPLED = {True: 40, False: 10}  # lines of one page and label, by whether the rules leave them in doubt
MIN_SITES = 8  # that have a word in their names
MIN_LETTERS = 10  # a shorter line is found in the marked text by chance
PIECE = 30  # letters
EDITED = 0.3  # the weight of the line of a labelled edit
FOLDS = 5


class Example(NamedTuple):
    site: str
    is_main: bool
    weight: float
    words: set[str]
    numbers: list[float]


def letters(text):
    return re.sub(r"\W+", "", text.casefold())


def label(text, marked):
    """None where it cannot be told."""
    text = letters(text)
    pieces = [text[start : start + PIECE] for start in range(0, max(len(text) - PIECE + 1, 1), PIECE)]
    share = sum(piece in marked for piece in pieces) / len(pieces)
    return None if len(text) < MIN_LETTERS or 0 < share < 0.5 else share > 0


def examples(page, rng):
    """Each page counts alike, and so do its two labels."""
    content, marked = wcxb.read(page["url"], page["body"]), letters(page["main_content"])
    if not content.lines:
        return
    features, copies = LineFeatures(content), Counter(content.regions.texts)
    labels = [label(line.text, marked) for line in content.lines]
    for is_main in (True, False):
        # Of two copies of a text, either may be the one that was marked.
        lines = [n for n, line in enumerate(content.lines) if labels[n] is is_main]
        lines = [n for n in lines if not is_main or copies[content.lines[n].text] == 1]
        for in_doubt, most in SAMPLED.items():
            group = [n for n in lines if (content.regions.lines[n] > Region.TEMPLATE) == in_doubt]
            for n in (sample := rng.sample(group, min(most, len(group)))):
                weight = len(group) / len(sample) / max(len(lines), 10)
                yield Example(page["site"], is_main, weight, features.name_words(n), features.numbers(n))
    for edit in page["edits"]:
        edited = wcxb.read(page["url"], wcxb.edited(page["body"], edit))
        for n in [n for n, (old, new) in enumerate(zip(content.lines, edited.lines, strict=False)) if old != new][:1]:
            yield Example(page["site"], edit["label"] == "main", EDITED, features.name_words(n), features.numbers(n))


def nested(nodes, number, bias):
    node = nodes[number]
    if node["is_leaf"]:
        return round(float(node["value"] + bias), 3)
    lower, higher = (nested(nodes, node[side], bias) for side in ("left", "right"))
    return [int(node["feature_idx"]), round(float(node["num_threshold"]), 4), lower, higher]


rng = random.Random(1)
rows = [example for page in wcxb.pages(aside=False) for example in examples(page, rng)]
sites = Counter(word for _, word in {(row.site, word) for row in rows for word in row.words})
vocabulary = DictVectorizer()
words = vocabulary.fit_transform({word: 1 for word in row.words if sites[word] >= MIN_SITES} for row in rows)
words.indices, words.indptr = words.indices.astype("int32"), words.indptr.astype("int32")
labels, weights = np.array([row.is_main for row in rows]), np.array([row.weight for row in rows])


def word_weights(chosen):
    return LogisticRegression(max_iter=300).fit(words[chosen], labels[chosen], weights[chosen]).coef_[0]


# The trees must see the names' score as it is on a site that the regression has not met.
folds, scores = np.array([crc32(row.site.encode()) % FOLDS for row in rows]), np.zeros(len(rows))
for fold in range(FOLDS):
    scores[folds == fold] = words[folds == fold] @ word_weights(folds != fold)
numbers = np.c_[np.array([row.numbers for row in rows], float), scores]
options = {"learning_rate": 0.05, "max_leaf_nodes": 24, "min_samples_leaf": 100, "max_features": 0.2}
trees = HistGradientBoostingClassifier(
    max_iter=250, l2_regularization=1, early_stopping=False, random_state=1, **options
)
trees.fit(numbers, labels, weights)

bias = trees._baseline_prediction.item()
named = zip(vocabulary.feature_names_, word_weights(folds >= 0).round(2).tolist(), strict=True)
model = {
    "words": {word: weight for word, weight in named if weight},
    "trees": [nested(tree.nodes, 0, 0 if number else bias) for number, (tree,) in enumerate(trees._predictors)],
}
ours = [main_content.predict(model | {"words": {"": row[-1]}}, {""}, list(row[:-1])) for row in numbers[:1000]]
assert np.abs(ours - trees.predict_proba(numbers[:1000])[:, 1]).mean() < 0.002
Path(main_content.__file__).with_suffix(".json").write_text(json.dumps(model, separators=(",", ":")) + "\n")
print(f"{len(rows):,} lines of {len({row.site for row in rows})} sites; {len(model['words'])} words")

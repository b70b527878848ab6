"""Random edits of a page's markup, of the kinds that writers and their tools make."""

import random
import re
from html import escape

SPACES = [" ", "  ", "\n", "\t", "\xa0", "\u202f", "\u2009", "\u3000", "\u200b", "\u2028", "\x85", "\x1f", "<br>", ""]
PUNCTUATION = [*":;,.!?-–—…'\"’«»()[]{}<>&|\\/*_`#@$%+=^~。、", "--", "]]>", "-->", "```", "</script>", "=SUM(1)"]
WORDS = [
    "é",
    "e\u0301",
    "Ωμέγα",
    "цена",
    "日本語の文章",
    "مرحبا",
    "שלום",
    "हिन्दी",
    "ไทย",
    "İß",
    "👩‍🔬",
    "٣",
    "²",
    "１２",
]
WORDS += [
    "\u0301",
    "\u202e",
    "\u200e",
    "\x1b[31m",
    "\x00",
    "\x7f",
    "\uffff",
    "\U0010fffd",
    "1.50",
    "2024-01-31",
    "x" * 300,
]

_TEXT = re.compile(r"(?is)<(script|style|svg)\b.*?</\1>|<!--.*?-->|<[^>]*>|(?P<text>[^<]+)")
_BLOCK = re.compile(r"(?is)<(p|li|h[1-6]|pre|tr)\b[^>]*>.*?</\1>")
_HREF = re.compile(r'(?<=<a href=")[^"]*')


def edited(rng, pages):
    """A few edits of one page each, and a few that every page gets alike."""
    pages = dict(pages)
    for _ in range(rng.randint(0, 3)):
        path = rng.choice(sorted(pages))
        pages[path] = rng.choice([_reworded, _reworded, _moved, _relinked])(rng, pages[path])
    for _ in range(rng.randint(1, 3)):
        edit = rng.choice([_replacing, _replacing, _replacing, _rearranging])(rng, pages)
        pages = {path: edit(markup) for path, markup in pages.items()}
    return pages


def _texts(markup):
    return [found for found in _TEXT.finditer(markup) if (found["text"] or "").strip()]


def _changed(rng, text):
    marks = [found.start() for found in re.finditer(r"\W|\d", text)]
    start = rng.choice(marks if marks and rng.random() < 0.6 else range(len(text) + 1))
    piece = rng.choice([rng.choice(SPACES), escape(rng.choice(PUNCTUATION)), rng.choice(WORDS)])
    return text[:start] + piece + rng.choice(["", "", " "]) + text[start + rng.choice([0, 0, 1, 1, 9]) :]


def _reworded(rng, markup):
    texts = _texts(markup)
    # The first is the title.
    found = texts[0] if rng.random() < 0.2 else rng.choice(texts)
    return markup[: found.start()] + _changed(rng, found[0]) + markup[found.end() :]


def _moved(rng, markup):
    """Or dropped, or repeated."""
    blocks = list(_BLOCK.finditer(markup))
    if len(blocks) < 2:
        return markup
    first, second = (blocks[index] for index in sorted(rng.sample(range(len(blocks)), 2)))
    here, there = rng.choice([("", first[0]), ("", first[0]), ("", ""), (first[0], first[0])])
    return markup[: first.start()] + here + markup[first.end() : second.end()] + there + markup[second.end() :]


def _relinked(rng, markup):
    links = list(_HREF.finditer(markup))
    if not links:
        return markup
    found = rng.choice(links)
    href = rng.choice([_changed(rng, found[0]).replace('"', ""), "", "/", "..", "mailto:a@site.test"])
    return markup[: found.start()] + href + markup[found.end() :]


def _replacing(rng, pages):
    """A passage that the pages share, or else any word, changes wherever it stands."""
    texts = [{found[0] for found in _texts(markup)} for markup in pages.values()]
    shared = sorted(set.intersection(*texts))
    old = rng.choice(shared if shared and rng.random() < 0.7 else " ".join(sorted(texts[0])).split())
    new = _changed(rng, old)
    return lambda markup: _TEXT.sub(lambda found: found[0].replace(old, new) if found["text"] else found[0], markup)


def _rearranging(rng, pages):
    """Only in the first blocks, where a site has its template."""
    seed, edit = rng.random(), rng.choice([_moved, _relinked])

    def rearranged(markup):
        end = max((block.end() for block in list(_BLOCK.finditer(markup))[:4]), default=0)
        return edit(random.Random(seed), markup[:end]) + markup[end:]

    return rearranged

"""Differences in text that cannot alter their meaning."""

import re
from collections.abc import Iterator, Set
from itertools import accumulate, starmap, takewhile, zip_longest
from operator import eq, ne

from crawler.content.extracted import Content

_SAME = str.maketrans(
    dict.fromkeys("‘’‚‛ʼ", "'") | dict.fromkeys("“”„‟«»", '"') | dict.fromkeys("‐‑‒–—―−", "-") | {"…": "..."}
)
_IN_GUILLEMETS = re.compile(r"(?<=«) | (?=»)")
# A space can carry meaning between words, in a number, or before a sign or an option. These cannot.
_SPACING = re.compile(
    r" (?=[,.;:!?)\]]+(?: |$))"
    r"|(?<=[(\[]) "
    r"|(?<=\d) (?=%)"
    r"|(?<=[^\W\d][,;:!?]) (?=[^\W\d])"
    r"|(?<=[^\W\d]{2}\.) (?=[A-Z])"
    r"|(?<=[\u3000-\u30ff\u4e00-\u9fff\uff01-\uff0f]) (?=\D)| (?=[\u3000-\u30ff\u4e00-\u9fff\uff01-\uff0f])"
)
_UNORDERED = re.compile(r"ul\b")
_DASH = re.compile(r"(?<=[^\W\d]) - (?=[^\W\d])")


def read_alike(old: list[str], new: list[str]) -> bool:
    """Whether two runs of lines differ only in typography, and in where their lines break."""
    same = sum(takewhile(bool, map(eq, old, new)))  # lines
    if any(starmap(ne, zip_longest(_letters(old[same:]), _letters(new[same:])))):
        return False
    (text, spaces, breaks), (new_text, new_spaces, new_breaks) = _gaps(old), _gaps(new)
    if text != new_text:
        return False
    # Two inline elements that become blocks gain a gap that their style sheet gave them before.
    for gap in (spaces | breaks) ^ (new_spaces | new_breaks):
        if gap in spaces or gap in new_spaces or (0 < gap < len(text) and text[gap - 1 : gap + 1].isdigit()):
            return False
    return True


def recased(old: Set[tuple[str, str]], new: Set[tuple[str, str]]) -> dict[str, str]:
    """Of the links that keep their target, and their label but for its capitals: the new label, by the old."""
    fresh = {(target, label.casefold()): label for target, label in new - old}
    return {label: fresh[key] for target, label in old - new if (key := (target, label.casefold())) in fresh}


def _letters(lines: list[str]) -> Iterator[str]:
    return filter(str.isalnum, "".join(lines).replace("ʼ", ""))


def _gaps(lines: list[str]) -> tuple[str, set[int], set[int]]:
    """The plain text without spaces, and the offsets at which it had spaces and line breaks."""
    words = [_plain_text(line).split(" ") for line in lines]
    breaks = set(accumulate(sum(map(len, line)) for line in words))
    ends = set(accumulate(len(word) for line in words for word in line))
    return "".join(map("".join, words)), ends - breaks, breaks


def _plain_text(text: str) -> str:
    text = _IN_GUILLEMETS.sub("", text).translate(_SAME)
    # Twice, since the space after a colon is known by the letter before it.
    return _SPACING.sub("", _SPACING.sub("", _DASH.sub("-", text)))


def in_one_order(content: Content) -> list[str]:
    """The lines of the main content, with the items of each list sorted, unless they are numbered."""
    names, lines = iter(content.layout.names), iter(enumerate(content.regions.texts))
    lineage: list[tuple[str, list[list[str]]]] = [("", [])]  # the open elements, each with its children's lines
    for mark in content.layout.nesting:
        if mark == "(":
            lineage.append((next(names), []))
        elif mark == ")":
            name, children = lineage.pop()
            is_unordered = _UNORDERED.match(name) and not any(child and child[0][0].isdigit() for child in children)
            lineage[-1][1].append(
                [text for child in (sorted(children) if is_unordered else children) for text in child]
            )
        elif (line := next(lines))[0] in content.main_lines:
            lineage[-1][1].append([line[1]])
    return [text for child in lineage[0][1] for text in child]

"""The ignore rules that would silence an edit. A rule lasts for good, so one is suggested only where it is safe."""

import re
import shlex
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from crawler.content.numerals import shape
from cypher.regex import regex
from graphstore.records import Edit, LinkChange, SiteWideEdit
from webdelta.changes.parts import Parts
from webdelta.records import TITLE

PINNING = 2  # words beside an edit that hold a rule to its place


def rule_for(edit: SiteWideEdit, instances: Sequence[Edit], href: str, major: Iterable[Edit | LinkChange]) -> str:
    """A flag, quoted for a shell, or nothing. `major` is what has mattered, in this delta and before."""
    if edit.target is not None:
        hides = any(isinstance(part, LinkChange) and part.target.endswith(href) for part in major)
        if hides or not href or edit.significance == "major":
            return ""
        return "--ignore " + shlex.quote(link_selector(href))
    pattern = _pattern(edit, instances)
    if not pattern or any(isinstance(part, Edit) and _touches(pattern, part) for part in major):
        return ""
    # With a dash in front, it would be taken for a flag.
    return "--ignore-text " + shlex.quote(re.sub("^-", r"\\-", pattern))


def link_selector(href: str) -> str:
    # Pages at other depths write a relative link with more or fewer `../`.
    exact = href.startswith("/") or ":" in href
    return f'a[href{"" if exact else "$"}="{_css(href)}"]'


def _pattern(edit: SiteWideEdit, instances: Sequence[Edit]) -> str:
    numbers = shape(edit.old) == shape(edit.new)
    # Three numbers in a row make a version or a date. With two of them as they are, it can be nothing else.
    parts = list(zip(re.split(r"(\d+)", edit.old), re.split(r"(\d+)", edit.new), strict=True)) if numbers else []
    if sum(a == b and bool(a.strip(".:,-/ ")) for a, b in parts) >= 2:
        return "".join(escaped(a) if a == b else r"\d+" for a, b in parts)
    # Words or a bare number in the main content are what a reader wants to hear of.
    surroundings = {(near(one.before, -1), one.deleted, one.inserted, near(one.after, 1)) for one in instances}
    if edit.significance == "major" or len(surroundings) > 1:
        return ""
    ((before, deleted, inserted, after),) = surroundings
    options = (
        [re.sub(r"\d+", r"\\d+", escaped(deleted))]
        if numbers
        else list(map(escaped, filter(None, (deleted, inserted))))
    )
    middle = options[0] if numbers else f"({'|'.join(options)})"
    if not (before or after):
        # A line that only came or went, such as a new post's name in a sidebar, will not do so again.
        return f"^{middle}$" if deleted and inserted else ""
    if not (deleted and inserted):
        middle += "?"
    return r"\s*".join(filter(None, (escaped(before), middle, escaped(after))))


def near(context: str, side: int) -> str:
    words = context.split()
    return " ".join(words[:PINNING] if side > 0 else words[-PINNING:])


def _touches(pattern: str, edit: Edit) -> bool:
    """Whether the rule would cut any of the words that came or went."""
    start = len(edit.before) + 1
    for changed in filter(None, (edit.deleted, edit.inserted)):
        for found in regex(pattern).finditer(f"{edit.before} {changed} {edit.after}"):
            # A long passage that holds a version number is still told without it.
            covered = min(found.end(), start + len(changed)) - max(found.start(), start)
            if covered > len(changed) / 2:
                return True
    return False


def as_written(target: str, hrefs: Iterable[str]) -> str:
    """The link to `target`, as a page writes it but for any leading `../`."""
    endings = (re.sub(r"^(?:\.\.?/)+", "", href) for href in hrefs)
    return max((ending for ending in endings if len(ending) > 1 and target.endswith(ending)), key=len, default="")


def escaped(text: str) -> str:
    """A space may be a break between lines on the page."""
    text = re.sub(r"[][\\.^$*+?(){}|]", r"\\\g<0>", text).replace(" ", r"\s+")
    return _printable(text, "\\x{{{:x}}}")


def _css(text: str) -> str:
    return _printable(re.sub(r'["\\]', r"\\\g<0>", text), "\\{:06x}")


def _printable(text: str, code: str) -> str:
    """What cannot be seen cannot be copied from a terminal, and no setting takes it."""
    return "".join(letter if letter.isprintable() else code.format(ord(letter)) for letter in text)


LONGEST = 300  # characters that a pattern quotes


@dataclass(frozen=True)
class Rule:
    """A setting that would silence an edit."""

    covers: str  # number, text, link, part or page
    setting: str
    value: str


def of_edit(edit: Edit, url: str, old: str, new: str) -> Iterator[Rule]:
    """`old` and `new` are the page's markup, if it has any."""
    if edit.headings == TITLE:
        yield Rule("part", "ignore", "title")
        return
    before, after = escaped(near(edit.before, -1)), escaped(near(edit.after, 1))

    def between(middle: str) -> str:
        return r"\s*".join([before or "^", middle, after or "$"])

    short = max(len(edit.deleted), len(edit.inserted)) <= LONGEST
    if short and shape(edit.deleted) == shape(edit.inserted):
        numbers = r"\d+(?:[.,]\d+)*".join(map(escaped, re.split(r"\d+(?:[.,]\d+)*", edit.inserted)))
        yield Rule("number", "ignore_text", between(numbers))
    elif before or after:
        yield Rule("text", "ignore_text", between(".*?"))
    elif short:
        texts = "|".join(map(escaped, filter(None, (edit.deleted, edit.inserted))))
        yield Rule("text", "ignore_text", between(f"(?:{texts})"))
    markup, text = (new, edit.inserted) if edit.inserted else (old, edit.deleted)
    parts = Parts(markup)
    part = parts.holding(f"{edit.before} {text} {edit.after}") or parts.holding(text)
    for _ in range(2):
        if part:
            yield Rule("part", "ignore", parts.ignore_rule(part, url))
            part = parts.around(part)


def of_link(link: LinkChange, hrefs: Iterable[str]) -> Iterator[Rule]:
    if href := as_written(link.target, hrefs):
        yield Rule("link", "ignore", link_selector(href))

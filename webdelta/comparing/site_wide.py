"""Find the edits that many pages share, and the rule that would silence each."""

import re
import shlex
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace

from rapidfuzz.distance import Prefix

from graphstore.records import LinkChange
from webdelta.comparing.wording import Edit

# An edit is site-wide on half of the relevant pages, if those are at least FEW, or on MANY. A changed
# number or link is so on SOME; a paragraph that a dozen pages include is still news on each.
FEW = 3
SOME = 10
MANY = 25

_TOKEN = re.compile(r"\w+(?:[.:,+/-]\w+)*|\W")


@dataclass(frozen=True)
class SiteWideEdit:
    kind: str  # `text`, or for a link `added`, `removed` or `relabelled`
    old: str
    new: str
    target: str | None  # of a link
    pages: list[str]
    rule: str  # the flag that would silence it, quoted for a shell
    command: str = ""  # the whole command that adds that rule to the watch


def core(edit: Edit) -> tuple[str, str]:
    """The edit without what both sides share, so that `npm@11.6.1` and `(11.6.1)` change alike."""
    old, new = _TOKEN.findall(edit.deleted), _TOKEN.findall(edit.inserted)
    for _ in ("front", "back"):
        same = Prefix.similarity(old, new)
        old, new = old[same:][::-1], new[same:][::-1]
    deleted, inserted = "".join(old).strip(), "".join(new).strip()
    # Where only a space came, went or moved, the words around it are all there is to show.
    return (edit.deleted, edit.inserted) if deleted == inserted else (deleted, inserted)


def link_key(link: LinkChange) -> tuple[str, str, str, str]:
    return link.change, link.old_label or "", link.new_label or "", link.target


def site_wide(
    edits: dict[str, list[Edit]],
    links: list[LinkChange],
    relevant: int,
    written_href: Callable[[LinkChange], str],
    watch: str = "NAME",
) -> list[SiteWideEdit]:
    def widespread(pages: int, small: bool) -> bool:
        return pages >= min(max(FEW, relevant / 2), SOME if small else MANY)

    texts: dict[tuple[str, str], dict[str, Edit]] = defaultdict(dict)
    for url, page_edits in edits.items():
        for edit in page_edits:
            texts[core(edit)].setdefault(url, edit)
    anchors: dict[tuple[str, str, str, str], list[LinkChange]] = defaultdict(list)
    for link in links:
        anchors[link_key(link)].append(link)

    found = []
    for (kind, old, new, target), group in anchors.items():
        if widespread(len(group), True):
            rule = _link_rule(written_href(group[0]))
            found.append(SiteWideEdit(kind, old, new, target, [link.source for link in group], rule))
    for (old, new), by_page in texts.items():
        if widespread(len(by_page), _same_but_for_digits(old, new)):
            found.append(
                SiteWideEdit("text", old, new, None, list(by_page), _text_rule(old, new, list(by_page.values())))
            )
    found = [replace(edit, command=f"webdelta edit {watch} {edit.rule}") for edit in found]
    return sorted(found, key=lambda edit: -len(edit.pages))


def _same_but_for_digits(old: str, new: str) -> bool:
    return re.sub(r"\d+", "0", old) == re.sub(r"\d+", "0", new)


def _text_rule(old: str, new: str, edits: list[Edit]) -> str:
    (deleted, inserted), *others = {(edit.deleted, edit.inserted) for edit in edits}
    if not others and deleted.count(" ") - old.count(" ") != inserted.count(" ") - new.count(" "):
        # A space came or went beside the core, and would be left over.
        old, new = deleted, inserted
    pattern = "|".join(_escaped(text) for text in sorted(filter(None, (old, new)), key=len, reverse=True))
    if _same_but_for_digits(old, new):
        # Leave the digits open, so that the rule still holds next time, if enough else pins it down.
        parts = list(zip(re.split(r"(\d+)", old), re.split(r"(\d+)", new), strict=True))
        general = "".join(_escaped(a) if a == b else r"\d+" for a, b in parts)
        leads = Counter(" ".join(edit.before.split()[-2:]) for edit in edits if edit.deleted.startswith(old))
        lead, count = next(iter(leads.most_common(1)), ("", 0))
        if lead and count == len(edits):
            pattern = rf"{_escaped(lead)}\s+" + re.sub(r"\d+", r"\\d+", _escaped(old))
        elif sum(a == b and bool(a.strip(".:,-/ ")) for a, b in parts) >= 2:
            pattern = general
    # With a dash in front, it would be taken for a flag.
    return "--ignore-text " + shlex.quote(re.sub("^-", r"\\-", pattern))


def _escaped(text: str) -> str:
    """A space may be a break between lines on the page."""
    text = re.sub(r"[][\\.^$*+?(){}|]", r"\\\g<0>", text).replace(" ", r"\s+")
    return _printable(text, "\\x{{{:x}}}")


def _printable(text: str, code: str) -> str:
    """What cannot be seen cannot be copied from a terminal, and no setting takes it."""
    return "".join(letter if letter.isprintable() else code.format(ord(letter)) for letter in text)


def _link_rule(href: str) -> str:
    """Pages at other depths write the same link with more or fewer `../`."""
    ending = href.lstrip("./")
    value = _printable(re.sub(r'["\\]', r"\\\g<0>", ending or href), "\\{:06x}")
    return "--ignore " + shlex.quote(f'a[href{"$" if ending else ""}="{value}"]')

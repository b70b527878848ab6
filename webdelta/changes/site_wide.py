"""Find the edits that many pages share, so that each is told once."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import lru_cache

from rapidfuzz.distance import Prefix

from crawler.content.numerals import shape
from crawler.urls import host_of
from graphstore.records import Change, Edit, LinkChange, SiteWideEdit
from webdelta.changes.signals import ANNOUNCEMENT
from webdelta.records import SITE_WIDE, parts_of

# An edit is site-wide on half of the relevant pages, if those are at least MIN_PAGES, or on ENOUGH_PAGES. A changed
# number or link is so on ENOUGH_FOR_SMALL_EDIT; a paragraph that a dozen pages include is still news on each.
# For a banner, only the pages of its own hosts count.
MIN_PAGES = 3
ENOUGH_FOR_SMALL_EDIT = 10
ENOUGH_PAGES = 25

_TOKEN = re.compile(r"\w+(?:[.:,+/-]\w+)*|\W")

Key = tuple[str, str, str, str | None]  # the first four fields of a SiteWideEdit


@lru_cache(10_000)
def core(deleted: str, inserted: str) -> tuple[str, str]:
    """An edit without what both sides share, so that `npm@11.6.1` and `(11.6.1)` change alike."""
    old, new = _TOKEN.findall(deleted), _TOKEN.findall(inserted)
    for _ in ("front", "back"):
        same = Prefix.similarity(old, new)
        old, new = old[same:][::-1], new[same:][::-1]
    left = "".join(old).strip(), "".join(new).strip()
    # Where only a space came, went or moved, the words around it are all there is to show.
    return (deleted, inserted) if left[0] == left[1] else left


def key_of(part: Edit | LinkChange) -> Key:
    if isinstance(part, Edit):
        return "text", *core(part.deleted, part.inserted), None
    return part.change, part.old_label or "", part.new_label or "", part.target


def gather(modified: Sequence[Change], relevant: Collection[str]) -> list[tuple[SiteWideEdit, list[Edit]]]:
    """Mark the shared edits in these changes. Give each once, the major ones first, with its instances."""
    pages: dict[Key, dict[str, None]] = defaultdict(dict)
    whys: dict[Key, set[str]] = defaultdict(set)
    instances: dict[Key, list[Edit]] = defaultdict(list)
    for change in modified:
        for part in parts_of(change):
            if part.why != "echo":  # already told once, on its own page
                pages[key := key_of(part)][change.url] = None
                whys[key].add(part.why)
                instances[key] += [part] if isinstance(part, Edit) else []
    found, on_host = [], Counter(map(host_of, relevant) if pages else ())
    for key, urls in pages.items():
        small = key[0] != "text" or shape(key[1]) == shape(key[2])
        is_banner = bool(instances[key]) and all(ANNOUNCEMENT in edit.signals for edit in instances[key])
        among = sum(on_host[host] for host in set(map(host_of, urls))) if is_banner else len(relevant)
        if len(urls) >= min(max(MIN_PAGES, among / 2), ENOUGH_FOR_SMALL_EDIT if small else ENOUGH_PAGES):
            why = [] if "" in whys[key] else sorted(whys[key])
            found.append(SiteWideEdit(*key, list(urls), "", "", "minor" if why else "major", why))
    found.sort(key=lambda edit: (edit.significance, -len(edit.pages), edit.kind == "text"))
    places = {(edit.kind, edit.old, edit.new, edit.target): place for place, edit in enumerate(found)}
    for change in modified if found else ():
        _mark(change, places)
    return [(edit, instances[key]) for edit, key in zip(found, places, strict=True)]


def _mark(change: Change, places: dict[Key, int]) -> None:
    def shared(part: Edit | LinkChange) -> bool:
        if part.why == "echo":
            return False
        # A site-wide edit inside a link's label is that same edit again.
        if isinstance(part, LinkChange) and part.change == "relabelled":
            return key_of(part) in places or ("text", *core(part.old_label or "", part.new_label or ""), None) in places
        return key_of(part) in places

    keys = {key_of(part) for part in parts_of(change) if part.why != "echo"}
    change.site_wide = sorted(places[key] for key in keys & places.keys())
    change.edits = [replace(edit, why=SITE_WIDE) if shared(edit) else edit for edit in change.edits]
    change.links = [replace(link, why=SITE_WIDE) if shared(link) else link for link in change.links]
    whys = {part.why for part in parts_of(change)}
    change.site_wide_only = bool(change.site_wide) and whys == {SITE_WIDE}

"""What a notice says."""

import hashlib
import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from itertools import islice

from crawler.urls import origin_of
from cypher.settings import Settings
from graphstore.records import Change, Edit, Item, Notice, SiteWideEdit, Snapshot
from webdelta.changes.excerpts import excerpt, heading_of, shortened, telling, weightiest
from webdelta.notices.messages import BY_MODEL
from webdelta.records import CHANGES, by_importance, kind_of, tally, told_once
from webdelta.render.data.as_json import change_fields, encode, fields_of
from webdelta.render.items import is_own_page, item_counts, item_line, item_tally, other_words, told_items
from webdelta.render.reasons import because, echoed, folded_minor, why
from webdelta.text import clipped, counted, safe

MAX_BLOCKS = 100
FIRST_ITEMS = 10  # in the block of their change. Each further one has a block of its own
MAX_ITEMS = 500  # in the data
UNWORDED = "The details could not be put into words."

_KINDS = (*CHANGES, "moved")
_STATE_TITLES = {
    "broke": "cannot be checked",
    "recovered": "works again",
    "warning": "needs attention",
    "cleared": "a warning has passed",
    "refused": "refused a file",
    "test": "test",
}


def notice_id(watch: str, what: object, moment: datetime) -> str:
    """An id that holds the time too, since a snapshot's number is used again after it is undone."""
    return f"{watch}-{what}-{hashlib.sha256(str(moment.timestamp()).encode()).hexdigest()[:8]}"


def about_changes(
    watch: str,
    new: Snapshot,
    changes: Sequence[Change],
    shared: Sequence[SiteWideEdit],
    flaps: Mapping[str, bool],
    only_major: bool,
) -> Notice:
    urls = {change.url for change in changes}
    shared = [edit for edit in shared if not urls.isdisjoint(edit.pages)]
    major = [change for change in changes if change.significance == "major"]
    counted_changes = major if only_major else changes
    everywhere = sum(edit.significance == "major" for edit in shared) if only_major else 0
    pages = tally(change for change in told_once(counted_changes) if not told_items(change))
    title = _title(watch, pages, everywhere, item_tally(item_counts(counted_changes)))
    own = leading(changes, shared)
    blocks = _blocks(new, own, changes, shared, flaps)
    told = [storable(block) for block in islice(blocks, MAX_BLOCKS)]
    id, more = notice_id(watch, new.number, new.taken_at), sum(1 for _ in blocks)
    return Notice(id, "changes", title, told, more, new.number, data=_data(own, changes, shared))


def with_remarks(notice: Notice, **remarks: str) -> Notice:
    """A model's `summary`, or why the notice is `unfiltered`."""
    return replace(notice, data=json.dumps(json.loads(notice.data) | remarks))


def plainly(watch: str, new: Snapshot) -> Notice:
    """A notice with only the counts, for when the changes could not be put into words."""
    title = _title(watch, Counter(added=new.added, removed=new.removed, modified=new.modified))
    return Notice(notice_id(watch, new.number, new.taken_at), "changes", title, [UNWORDED], 0, new.number)


def about_state(watch: str, kind: str, text: str, now: datetime) -> Notice:
    """Each line of `text` is a paragraph."""
    blocks = [storable(safe(line)) for line in text.split("\n")]
    return Notice(notice_id(watch, kind, now), kind, f"{watch}: {_STATE_TITLES[kind]}", blocks)


def as_wanted(notice: Notice, settings: Settings) -> Notice:
    """Under its watch's title, and through its templates."""
    name = re.sub("[<>]", "", settings.title).replace("@", "@\u200b") or notice.watch  # the app takes it from a page
    titled = replace(notice, name=name)
    if notice.kind == "changes" and (settings.notice_subject or settings.notice_body):
        from webdelta.notices.templates import filled_or_standard  # Jinja is slow to import

        titled = filled_or_standard(titled, settings)
    is_standard = titled.title == notice.title and notice.title.startswith(f"{notice.watch}: ")
    return replace(titled, title=name + notice.title.removeprefix(notice.watch)) if is_standard else titled


def storable(text: str) -> str:
    """The text without lone surrogates, as in a file's name that is not UTF-8. Neo4j takes none."""
    return text.encode(errors="replace").decode()


def leading(changes: Sequence[Change], shared: Sequence[SiteWideEdit]) -> list[Change]:
    """The changes that are told one by one, the most telling first. Minor ones are, if there is nothing else to say."""
    major = [change for change in changes if change.significance == "major"]
    if not major and not any(edit.significance == "major" for edit in shared):
        major = [change for change in changes if not change.site_wide_only]
    return by_importance(told_once(major))


def _data(own: list[Change], changes: Sequence[Change], shared: Sequence[SiteWideEdit]) -> str:
    """The notice's changes as JSON. The first of them are in step with its first blocks."""
    urls = {change.url for change in own}
    ordered = [*own, *by_importance(change for change in changes if change.url not in urls)]
    told, room = [], MAX_ITEMS
    for change in ordered[:MAX_BLOCKS]:
        shown = replace(change, items=change.items[:room])
        room -= len(shown.items)
        fields = {name: value for name, value in change_fields(shown).items() if name not in ("edits", "cut")}
        if told_items(change):
            fields |= {"excerpt": other_words(change), "item_counts": change.item_counts}
        has_edits = (change.change == "modified" or change.moved_from) and other_words(change) == change.excerpt
        edits = telling(change)[0] if has_edits else []
        told.append(fields | ({"edit": _under_heading(weightiest(edits), change.title)} if edits else {}))
    everywhere = [fields_of(edit) | {"pages": edit.pages[:10], "page_count": len(edit.pages)} for edit in shared[:20]]
    more = len(ordered) - len(told)
    return encode({"changes": told, "site_wide": everywhere, "leading": min(len(own), MAX_BLOCKS), "more": more})


def _under_heading(edit: Edit, title: str) -> Edit:
    short, heading = shortened(edit), heading_of(edit, title)
    return replace(short, before=f"{heading}: {short.before}".rstrip()) if heading else short


def _title(watch: str, counts: Counter[str], shared: int = 0, items: str = "") -> str:
    parts = [f"{counts[kind]:,} {kind}" for kind in _KINDS if counts[kind]]
    if items:
        parts = [items, *(f"{counted(counts[kind], 'page')} {kind}" for kind in _KINDS if counts[kind])]
    if shared:
        parts.append(counted(shared, "site-wide edit"))
    return f"{watch}: {', '.join(parts)}"


def _blocks(
    new: Snapshot,
    own: list[Change],
    changes: Sequence[Change],
    shared: Sequence[SiteWideEdit],
    flaps: Mapping[str, bool],
) -> Iterator[str]:
    """What matters comes first, and what many pages share is told once."""
    urls, told = {change.url for change in changes}, {change.url for change in own}
    for change in own:
        yield "\n".join(safe(line).replace("\n", " ") for line in _page_lines(change, change.url in flaps))
    for change in own:
        yield from ("\n".join(_item_lines(item, change)) for item in told_items(change)[FIRST_ITEMS:])
    only_shared = {change.url for change in changes if change.site_wide_only}
    all_minor = all(change.why for change in changes) and all(edit.why for edit in shared)
    for edit in shared:
        if edit.significance == "major" or all_minor:
            pages = [url for url in edit.pages if url in urls]
            told |= only_shared.intersection(pages)
            yield safe(f"On {counted(len(pages), 'page')}, such as {pages[0]}: {_shared(edit)}")
    if minor := folded_minor(change for change in changes if change.url not in told):
        yield f"{minor}."
    if new.unknown:
        yield f"{counted(new.unknown, 'page')} could not be checked."
    if new.broken:
        yield f"{counted(new.broken, 'newly broken link')}."


def _page_lines(change: Change, flaps: bool) -> Iterator[str]:
    notes = "; ".join(filter(None, (why(change), because(change.why), echoed(change))))
    items = told_items(change)
    if is_own_page(change) and items:
        yield item_line(items[0])
    else:
        what = item_tally(change.item_counts) if items else f"{kind_of(change)} ({notes})"
        yield f"{clipped(change.title, 80) or 'A page'}: {what}"
    yield change.url
    if words := other_words(change):
        yield words
    for item in items[: 0 if is_own_page(change) else FIRST_ITEMS]:
        yield from _item_lines(item, change)
    if change.review and change.review.summary:
        yield f"{BY_MODEL}{change.review.summary}"
    if len(change.route) > 1:
        origin = origin_of(change.url)
        steps = (url.removeprefix(origin) if url.startswith(f"{origin}/") else url for url in change.route)
        yield "Route: " + " > ".join(clipped(step, 60, keep_end=True) for step in steps)
    if flaps:
        yield "It flips back and forth, and will not be told of again until it says something new."


def _item_lines(item: Item, change: Change) -> list[str]:
    link = [safe(item.url)] if item.url and item.url != change.url else []
    return [item_line(item).replace("\n", " "), *link]


def _shared(edit: SiteWideEdit) -> str:
    if edit.target:
        return f"link {edit.kind}: {edit.target}"
    return excerpt([Edit((), "", edit.old, edit.new, "")])

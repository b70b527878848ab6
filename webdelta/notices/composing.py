"""What a notice says. It is plain text, and its title holds nothing from the web."""

import hashlib
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import islice

from graphstore.database import Database
from graphstore.history import History
from graphstore.notices import Notice, flapping
from graphstore.records import Change, Snapshot
from webdelta.asking.changes import ChangeQuery
from webdelta.comparing.delta import CHANGES, Delta
from webdelta.comparing.site_wide import SiteWideEdit
from webdelta.comparing.wording import Edit
from webdelta.harmless import harmless
from webdelta.output.history_text import why
from webdelta.output.page_text import excerpt, link_text
from webdelta.output.terminal import clipped, counted, safe
from webdelta.taking.guide import QueryGuide

MAX_BLOCKS = 100
UNWORDED = "The details could not be put into words."


def notice_id(watch: str, what: object, moment: datetime) -> str:
    """After --undo a number is used again, so the time goes in too."""
    return f"{watch}-{what}-{hashlib.sha256(str(moment.timestamp()).encode()).hexdigest()[:8]}"


def about_changes(db: Database, delta: Delta, guide: QueryGuide) -> Notice | None:
    """None if the watch's filters leave nothing to tell. If they fail, everything is told."""
    with harmless("the notice in full, so a plain one goes out"):
        return _in_full(db, delta, guide)
    return _plain(delta.watch, delta.new)


def _plain(watch: str, new: Snapshot) -> Notice:
    title = _title(watch, Counter(added=new.added, removed=new.removed, modified=new.modified))
    return Notice(notice_id(watch, new.number, new.taken_at), "changes", title, [UNWORDED], 0, new.number)


def _title(watch: str, counts: Counter[str]) -> str:
    return f"{watch}: " + ", ".join(f"{counts[kind]:,} {kind}" for kind in CHANGES if counts[kind])


def _in_full(db: Database, delta: Delta, guide: QueryGuide) -> Notice | None:
    settings, watch, new = guide.query.settings, delta.watch, delta.new
    found = ChangeQuery(guide, where=settings.notify_where).run(History(db, watch, [new]))
    flaps = flapping(db, watch, new.number) if settings.quiet_flapping else {}
    changes = [
        change
        for change in found
        if change.reason != "rerouted"
        and (not settings.report or set(settings.report) & set(change.variables))
        and not flaps.get(change.url)
    ]
    if not changes:
        return None
    title = _title(watch, Counter(change.change for change in changes))
    blocks = _blocks(delta, changes, flaps)
    told = [storable(block) for block in islice(blocks, MAX_BLOCKS)]
    return Notice(
        notice_id(watch, new.number, new.taken_at), "changes", title, told, sum(1 for _ in blocks), new.number
    )


def about_state(watch: str, kind: str, text: str, now: datetime) -> Notice:
    titles = {"broke": "cannot be checked", "recovered": "works again", "refused": "refused a file", "test": "test"}
    return Notice(notice_id(watch, kind, now), kind, f"{watch}: {titles[kind]}", [storable(safe(text))])


def storable(text: str) -> str:
    """Neo4j takes no lone surrogate, as in a file's name that is not UTF-8."""
    return text.encode(errors="replace").decode()


def message(watch: str, parts: Sequence[Notice], room: int) -> tuple[str, str]:
    """A title and a body that together take at most `room` bytes. Several parts make a digest."""
    first, last = parts[0], parts[-1]
    title, blocks = first.title, first.blocks
    if len(parts) > 1:
        title = f"{watch}: changes in {len(parts):,} snapshots"
        blocks = [f"Snapshot {part.snapshot}: {block}" for part in parts for block in part.blocks]
    command = f"webdelta diff {watch} {first.snapshot - 1} {last.snapshot}\n" if first.snapshot else ""

    def ending(shown: int) -> str:
        more = len(blocks) - shown + sum(part.more for part in parts)
        return f"… and {more:,} more.\n" * (more > 0) + f"{command}Notice {first.id}"

    room = max(room - len(title) - len(ending(0).encode()) - 4, 0)
    shown: list[str] = []
    for block in blocks:
        if len(block.encode()) > room:
            shown = shown or [block.encode()[:room].decode(errors="ignore")]
            break
        shown.append(block)
        room -= len(block.encode()) + 2
    return title, "\n\n".join([*shown, ending(len(shown))])


def _blocks(delta: Delta, changes: list[Change], flaps: dict[str, bool]) -> Iterator[str]:
    """What is particular comes first, and what many pages share is told once."""
    routes = {page.url: page.route for page in delta.pages}
    urls = {change.url for change in changes}
    own = [c for c in changes if c.moved_to not in urls and (c.change != "modified" or c.url in delta.particular)]
    own.sort(key=lambda c: (not any(v["old"] != v["new"] for v in c.values), CHANGES.index(c.change), not c.variables))
    for change in own:
        yield "\n".join(map(safe, _page_lines(delta, change, routes[change.url], change.url in flaps)))
    for edit in delta.site_wide:
        if pages := [url for url in edit.pages if url in urls]:
            yield safe(f"On {counted(len(pages), 'page')}, such as {pages[0]}: {_shared(edit)}")
    if delta.new.unknown:
        yield f"{counted(delta.new.unknown, 'page')} could not be checked."
    if delta.new.broken:
        yield f"{counted(delta.new.broken, 'newly broken link')}."


def _page_lines(delta: Delta, change: Change, route: list[str], flaps: bool) -> Iterator[str]:
    kind = "moved" if change.moved_from else change.change
    yield f"{clipped(change.title, 80) or 'A page'}: {kind} ({why(change)})"
    yield change.url
    edits, links = delta.particular.get(change.url, ([], []))
    if edits or links:
        yield excerpt(edits) if edits else link_text(links[0], links[0].target)
    if len(route) > 1:
        origin = "/".join(change.url.split("/", 3)[:3])
        steps = (url.removeprefix(origin) if url.startswith(f"{origin}/") else url for url in route)
        yield "Route: " + " > ".join(clipped(step, 60, keep_end=True) for step in steps)
    if flaps:
        yield "It flips back and forth, and will not be told of again until it says something new."


def _shared(edit: SiteWideEdit) -> str:
    if edit.target:
        return f"link {edit.kind}: {edit.target}"
    return excerpt([Edit((), "", edit.old, edit.new, "")])

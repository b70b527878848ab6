"""A delta as a tree that shows how its major changes hang together. The minor ones fold into a line."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from crawler.urls import origin_of
from graphstore.records import Change, Edit, LinkChange, SiteWideEdit
from webdelta.changes.excerpts import excerpt, link_text, telling
from webdelta.records import CHANGES, DeltaRecord, kind_of, told_once
from webdelta.render.items import item_counts, item_tally, told_items
from webdelta.render.reasons import because, echoed, folded_minor
from webdelta.render.text.page import item_block
from webdelta.render.text.paint import Paint
from webdelta.text import clipped, counted, when

MAX_PAGES = 100  # shown one by one; past that, the tree folds
MAX_LISTED = 10
MAX_ITEMS = 30  # of one change
_MARKS = {"added": "+", "removed": "-", "modified": "~", "moved": ">"}


@dataclass
class _Node:
    url: str
    page: Change | None = None
    children: list["_Node"] = field(default_factory=list)
    below: Counter[str] = field(default_factory=Counter)  # the changes here and further down
    importance: int = 0  # the highest of those


class DeltaText:
    """Writes a delta as lines for a terminal."""

    def __init__(self, delta: DeltaRecord, paint: Paint, everything: bool = False) -> None:
        self._delta = delta
        self._paint = paint
        self._everything = everything
        self._origin = ""

    def lines(self) -> Iterator[str]:
        delta, paint = self._delta, self._paint
        old, new = (f"{s.number} ({s.tag + ', ' if s.tag else ''}{when(s.taken_at)})" for s in (delta.old, delta.new))
        other = f"{delta.watch}: snapshot " if delta.old_watch != delta.watch else ""
        yield paint(f"{delta.old_watch}: snapshot {old} → {other}{new}", "bold")
        yield self._summary()
        if tally := item_tally(item_counts(delta.pages)):
            yield f"Items: {tally}."
        if delta.edited:
            yield "This delta crosses an edit of the watch. Both sides are compared under the newer query."
        shown = [p for p in told_once(delta.pages) if not p.why or (self._everything and not p.site_wide_only)]
        if shown:
            yield ""
            root = _tree(shown)
            self._origin = origin_of(root.children[0].url)
            yield from self._branches(root, "", len(shown) if self._everything else MAX_PAGES, top=True)
        yield from self._site_wide()
        if minor := folded_minor(delta.pages):
            yield ""
            yield paint(minor + ("." if self._everything else "; --all shows them."), "dim")
        broken = [f"{self._short(b.source)} → {self._short(b.target)} ({b.status})" for b in delta.broken_links]
        yield from self._section("Newly broken links", broken)
        cited = [f"{self._short(c.source)} → {self._short(c.target)}#{c.fragment}" for c in delta.broken_citations]
        yield from self._section("Links to a section that has gone", cited)
        unknown = [f"{self._short(page.url)}: {page.reason}" for page in delta.unknown]
        yield from self._section("Could not be checked, so kept as they were", unknown)

    def _summary(self) -> str:
        delta = self._delta
        counts = Counter(page.change for page in delta.pages)
        text = (
            ", ".join(self._paint(f"{counts[c]:,} {c}", c if counts[c] else "") for c in CHANGES)
            if counts
            else "No changes"
        )
        others = {
            "moved": sum(bool(page.moved_from) for page in delta.pages),
            "major": sum(not page.why for page in delta.pages) if any(page.why for page in delta.pages) else 0,
            "unknown": len(delta.unknown),
            "baseline": delta.baseline,
        }
        notes = ", ".join(f"{number:,} {name}" for name, number in others.items() if number)
        return f"{text} ({notes})" if notes else f"{text}."

    def _branches(self, node: _Node, indent: str, room: int, top: bool = False) -> Iterator[str]:
        """Show up to `room` changed pages below `node`, shared out among its children."""
        children, hidden = node.children, Counter[str]()
        shares = [child.below.total() for child in children]
        if sum(shares) > room:
            children = children[: min(room, 2 * MAX_LISTED)]
            hidden = sum((child.below for child in node.children[len(children) :]), hidden)
            shares = [room // (2 * len(children)) + 1 for _ in children]
        for index, (child, share) in enumerate(zip(children, shares, strict=True), 1):
            last = index == len(children) and not hidden
            joint, deeper = ("", "") if top else ("└─ ", "   ") if last else ("├─ ", "│  ")
            yield self._paint(indent + joint, "dim") + self._title(child)
            for detail in self._details(child.page):
                yield self._paint(indent + deeper + ("│   " if child.children else "    "), "dim") + detail
            yield from self._branches(child, indent + deeper, share - (child.page is not None))
        if hidden:
            kinds = ", ".join(f"{number:,} {kind}" for kind, number in hidden.most_common())
            yield self._paint(
                f"{indent}{'' if top else '└─ '}… {hidden.total():,} more ({kinds}); --all shows them", "dim"
            )

    def _title(self, node: _Node) -> str:
        page, paint = node.page, self._paint
        address = node.url if node.url == f"{self._origin}/" else self._short(node.url)
        if page is None:
            return paint(f"· {address}", "dim")
        kind = kind_of(page)
        reason = f"moved from {self._short(page.moved_from)}" if page.moved_from else page.reason
        reason = "; ".join(filter(None, (reason, f"minor: {because(page.why)}" if page.why else "", echoed(page))))
        title = paint(f"{_MARKS[kind]} {clipped(page.title, 60)}".rstrip(), kind)
        return f"{title}  {paint(address)}  {paint(f'({reason})', 'dim')}"

    def _details(self, page: Change | None) -> Iterator[str]:
        if page and told_items(page):
            yield from item_block(page, self._paint, len(page.items) if self._everything else MAX_ITEMS)
            return
        edits, links = telling(page) if page and (page.change == "modified" or page.moved_from) else ([], [])
        if edits:
            yield excerpt(edits, page.title if page else "", self._paint)
        listed = links if self._everything or len(links) <= 3 else links[:2]
        yield from (self._paint(link_text(link, self._short(link.target)), "dim") for link in listed)
        if len(listed) < len(links):
            yield self._paint(f"and {len(links) - len(listed):,} more link changes", "dim")

    def _site_wide(self) -> Iterator[str]:
        delta, paint = self._delta, self._paint
        # A minor one is worth its lines only if it can be silenced.
        worth = [edit for edit in delta.site_wide if not edit.why or edit.command]
        shown = delta.site_wide if self._everything else worth[:MAX_LISTED]
        if not shown:
            return
        yield ""
        yield paint("Site-wide edits", "bold")
        for edit in shown:
            minor = paint(f"  (minor: {because(edit.why)})", "dim") if edit.why else ""
            yield f"  {self._shared(edit)} on {counted(len(edit.pages), 'page')}{minor}"
            if edit.command:
                yield paint(f"    to silence it: {edit.command}", "dim")
        if len(shown) < len(delta.site_wide):
            yield paint(f"  … {len(delta.site_wide) - len(shown):,} more; --all shows them", "dim")
        only = [self._short(page.url) for page in delta.pages if page.site_wide_only]
        if self._everything:
            yield from self._section("Changed in nothing else", only)
        elif only:
            yield paint(f"  Changed in nothing else ({len(only):,})", "dim")

    def _shared(self, edit: SiteWideEdit) -> str:
        if edit.target is None:
            return excerpt([Edit((), "", edit.old, edit.new, "")], paint=self._paint)
        link = LinkChange("", edit.target, edit.kind, edit.old, edit.new)
        return self._paint(link_text(link, self._short(edit.target)), edit.kind)

    def _section(self, heading: str, entries: Sequence[str]) -> Iterator[str]:
        if entries:
            yield ""
            yield self._paint(f"{heading} ({len(entries):,})", "bold")
            shown = entries if self._everything else entries[:MAX_LISTED]
            yield from (f"  {self._paint(entry)}" for entry in shown)
            if len(shown) < len(entries):
                yield self._paint(f"  … {len(entries) - len(shown):,} more; --all shows them", "dim")

    def _short(self, url: str) -> str:
        return url.removeprefix(self._origin) if self._origin and url.startswith(f"{self._origin}/") else url


def _tree(pages: list[Change]) -> _Node:
    """Each page stands once: under its parent on the shortest route that passes it. The most important lead."""
    root = _Node("")
    nodes: dict[str, _Node] = {}
    parents: dict[str, _Node] = {}
    for page in sorted(pages, key=lambda page: (len(page.route), page.change == "removed", page.route)):
        above = root
        for url in page.route:
            if url not in nodes:
                nodes[url], parents[url] = _Node(url), above
                above.children.append(nodes[url])
            above = nodes[url]
        above.page = page
        while above is not root:
            above.below[kind_of(page)] += 1
            above.importance = max(above.importance, page.importance)
            above = parents[above.url]
    for node in (root, *nodes.values()):
        changed = (child for child in node.children if child.below)
        node.children = sorted(changed, key=lambda child: (-child.importance, child.url))
    return root

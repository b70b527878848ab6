"""A page to print: for each change both versions, with their times, digests and headers."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime

from crawler.records import Response
from graphstore.records import Change, SiteWideEdit, Snapshot
from webdelta.render.html.environment import render

MOST_CHANGES = 100


@dataclass(frozen=True)
class Exhibit:
    """A page in one snapshot. It has no `response` where it was not relevant."""

    snapshot: Snapshot
    response: Response | None = None
    digest: str = ""
    headers: list[tuple[str, str]] = field(default_factory=list)
    lines: list[str] = field(default_factory=list)

    @property
    def captured_at(self) -> datetime | None:
        fetched_at = self.response and self.response.fetched_at
        return datetime.fromtimestamp(fetched_at, UTC) if fetched_at else None

    def marked_lines(self, other: "Exhibit") -> list[tuple[str, str]]:
        """Each line, with the tag `del` or `ins` if the other side has text and lacks this line."""
        shared = set(other.lines or self.lines)
        mark = "del" if self.snapshot.number < other.snapshot.number else "ins"
        return [(line, "" if line in shared else mark) for line in self.lines]


def evidence_page(
    watch: str,
    changes: Sequence[tuple[Change, Sequence[Exhibit]]],
    left_out: int = 0,
    site_wide: Sequence[tuple[Snapshot, SiteWideEdit]] = (),
) -> str:
    """`left_out` counts the major changes that are not among these."""
    return render("evidence.html", title=f"Changes of {watch}", changes=changes, left_out=left_out, site_wide=site_wide)

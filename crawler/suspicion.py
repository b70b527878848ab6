"""Tell changes from outages that answer 200: expired logins, challenge pages, redirects to the home page.

One such answer looks like a change. So it is held until the rest of the site has been checked, and
judged with the others like it.
"""

import pickle
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Literal

import zstandard

from crawler.checking import Check
from crawler.content.disguises import VERY_SHORT
from crawler.records import Previous, Status
from crawler.urls import page_url, path_of

BLOCKED = Status("unknown", reason="blocked: a challenge or sign-in page stands in its place")
SENT_AWAY = Status("unknown", reason="blocked: it redirects to a sign-in form, or to where most pages do")
EMPTY_REGION = Status("unknown", reason="the selected region is empty")

_SIGN_IN = re.compile(r"(?i)/(?:log-?[io]n|sign[-_]?in|sso|o?auth\d?|authorize)(?:[/.]|$)")


class Suspicion:
    def __init__(self, previous: Previous) -> None:
        self._previous = previous
        self._checked = 0  # known pages so far
        self._held: dict[str, list[bytes]] = defaultdict(list)
        self._first_seen: dict[str, int] = {}
        self._verdicts: dict[str, Status] = {}

    def hold(self, check: Check) -> bool:
        """Keep the check for `release` if it is suspect."""
        known = self._previous.pages.get(check.asked)
        self._checked += known is not None
        group = self._group(check)
        if group:
            self._first_seen.setdefault(group, self._checked - 1)
            # A redesign can redirect every page, so what waits is kept small.
            self._held[group].append(zstandard.compress(pickle.dumps(check), 1))
        return bool(group)

    def release(self, homes: set[str]) -> Iterator[Check]:
        """The held checks. One that was not what it seemed now has the status that it deserves."""
        held, self._held = self._held, defaultdict(list)
        for group, packed in held.items():
            checks: list[Check] = [pickle.loads(zstandard.decompress(one)) for one in packed]
            verdict = self._verdicts.get(group) or self._judge(group, checks)
            if verdict:
                self._verdicts[group] = verdict
            for check in checks:
                status = verdict or self.judge_alone(check, homes)
                yield Check(check.asked, check.asked, status=status) if status else check

    def judge_alone(self, check: Check, homes: set[str]) -> Status | None:
        known, last = self._previous.pages.get(check.asked), self._previous.statuses.get(check.asked)
        if self.newly_redirected(check):
            path = path_of(check.destination)
            if (path == "/" or check.destination in homes) and path != path_of(check.asked):
                # Taking a start page for gone would take all that lies behind it along.
                state: Literal["unknown", "gone"] = "unknown" if check.asked in homes else "gone"
                return Status(state, check.code, "redirects to the home page")
        emptied = known and known.summary.region and check.reading and not check.reading.summary.region
        return EMPTY_REGION if emptied and self._previous.current and last != EMPTY_REGION else None

    def newly_redirected(self, check: Check) -> bool:
        """Whether a page that stood, or was gone, at its own URL now redirects."""
        known, last = self._previous.pages.get(check.asked), self._previous.statuses.get(check.asked)
        if not check.destination:
            return False
        if known:
            before = page_url(known.response.location)
            return before.partition("?")[0] != check.destination.partition("?")[0]
        return last is not None and last.state == "gone"

    def _group(self, check: Check) -> str:
        known = self._previous.pages.get(check.asked)
        if self.newly_redirected(check):
            return "to " + check.destination.partition("?")[0]
        if not check.reading:
            return ""
        summary = check.reading.summary
        group = f"like {summary.shape}"
        if known:
            changed = summary.shape and summary.shape != known.summary.shape
            return group if changed or known.summary.region > summary.region else ""
        return group if summary.wall or group in self._first_seen else ""

    def _judge(self, group: str, checks: list[Check]) -> Status | None:
        pages = self._previous.pages
        known = [check for check in checks if check.asked in pages]
        most = len(known) >= 2 and len(known) > self._checked / 2
        if group.startswith("to "):
            walled = any(self._turned_wall(check) or _turned_to_sign_in(check) for check in known)
            return SENT_AWAY if most or walled else None
        walls = [check for check in checks if check.reading and check.reading.summary.wall]
        strangers = [check for check in walls if check.asked not in pages]
        if any(map(self._turned_wall, known)) or len(strangers) >= 3:
            return BLOCKED
        if strangers and all(map(_sent_to_form, checks)):
            return SENT_AWAY
        # With no telling words: pages that differed, and from some point on nearly all look the same.
        differed = len({pages[check.asked].summary.shape or check.asked for check in known}) >= 3
        since_then = len(known) >= 0.75 * (self._checked - self._first_seen[group])
        again = all(self._previous.statuses.get(check.asked) == BLOCKED for check in known)
        return BLOCKED if group != "like " and differed and (most or (since_then and not again)) else None

    def _turned_wall(self, check: Check) -> bool:
        last = self._previous.pages[check.asked].summary
        arrived = self._previous.pages.get(check.page)
        now = check.reading.summary if check.reading else arrived.summary if arrived else last
        return now.wall and not last.wall and bool(check.destination or now.title != last.title)


def _sent_to_form(check: Check) -> bool:
    """A password field alone proves little: many sites have one in the corner of every page."""
    bare = check.reading is not None and check.reading.length <= VERY_SHORT
    return bool(check.destination) and check.page == check.asked and (bare or _turned_to_sign_in(check))


def _turned_to_sign_in(check: Check) -> bool:
    return bool(_SIGN_IN.search(path_of(check.destination))) and not _SIGN_IN.search(path_of(check.asked))

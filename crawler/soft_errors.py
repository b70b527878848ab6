"""Tell changes from outages that answer 200: expired logins, challenge pages, redirects to the home page.

One such answer looks like a change. So it is held until the rest of the site has been checked, and
judged with the others like it.
"""

import pickle
from collections import defaultdict
from collections.abc import Iterator
from typing import Literal

import zstandard

from crawler.content import error_pages, formats
from crawler.content.error_pages import SIGN_IN_PATH, VERY_SHORT
from crawler.fetch import WITHDRAWN, FetchResult
from crawler.linkfilter.filter import ENDS_SESSION
from crawler.records import CrawlPolicy, Previous, Status, Wall
from crawler.urls import path_of

LAPSED = Status("unknown", 401, "the session has lapsed: sign in again")

# What a page showed of the session, and what it shows now.
_LOSSES = {("in", "none"), ("in", "out"), ("none", "out"), ("in", "denied"), ("none", "denied"), ("out", "denied")}


class Session:
    def __init__(self, previous: Previous) -> None:
        self._previous = previous
        self.alive = False  # whether any page of this crawl was served to a member
        self._in_doubt = False
        self._denied = False

    @property
    def lapsed(self) -> bool:
        """A page that shows less than it did proves nothing if a later one is still served to a member."""
        return self._denied or self._in_doubt

    def depends_on(self, check: FetchResult) -> bool:
        """Note what a check shows, and say whether it would be different if the session had lapsed."""
        known = self._previous.pages.get(check.asked)
        shown = check.reading.summary.session if check.reading else ""
        if known and (known.summary.session, shown) in _LOSSES and not self._previous.trusting:
            self._in_doubt = True
            self._denied |= shown == "denied"
            return True
        served_again = known and not check.reading and check.response and check.response.body
        if shown == "in" or (known and served_again and known.summary.session == "in"):
            self.alive, self._in_doubt = True, False
        if known:
            return check.ends_session or (check.status is not None and check.status.state == "gone")
        return check.ends_session or shown in ("out", "denied")

    def ended_by(self, checks: list[FetchResult], homes: set[str]) -> FetchResult | None:
        """Once a session is over, every answer may delete its cookie. The link that ended it stands out."""
        deleting = [check for check in checks if check.ends_session]
        if any(check.asked in homes for check in deleting):
            return None
        new = [check for check in deleting if check.asked not in self._previous.vetted]
        suspects = new if len(deleting) == 1 else [check for check in new if check.code]
        return suspects[0] if len(suspects) == 1 else None


BLOCKED = Status("unknown", reason="blocked: a challenge or sign-in page stands in its place")
SENT_AWAY = Status("unknown", reason="blocked: it redirects to a sign-in form, or to where most pages do")
EMPTY_REGION = Status("unknown", reason="the selected region is empty")
PATIENCE = 3  # snapshots for which a guess keeps a page unknown

_SESSION = "session"  # the group of what depends on it


class SoftErrorDetector:
    def __init__(self, policy: CrawlPolicy, previous: Previous) -> None:
        self._policy = policy
        self._previous = previous
        self._session = Session(previous) if policy.restraint.signed_in and policy.wary else None
        self._checked = 0  # known pages so far
        self._held: dict[str, list[bytes]] = defaultdict(list)
        self._first_seen: dict[str, int] = {}
        self._verdicts: dict[str, Status] = {}

    def hold(self, check: FetchResult) -> bool:
        """Keep the check for `release` if it is suspect."""
        self._checked += check.asked in self._previous.pages
        return self._hold(check, _SESSION if self._session and self._session.depends_on(check) else self._group(check))

    def release(self, homes: set[str]) -> Iterator[FetchResult]:
        """The held checks. One that was not what it seemed now has the status that it deserves."""
        if self._session:
            yield from self._release_session(self._session, _unpacked(self._held.pop(_SESSION, [])), homes)
        held, self._held = self._held, defaultdict(list)
        for group, packed in held.items():
            checks = _unpacked(packed)
            verdict = None if self._previous.trusting else self._verdicts.get(group) or self._judge(group, checks)
            if verdict:
                self._verdicts[group] = verdict
            for check in checks:
                status = verdict or self.judge_alone(check, homes) or self._judge_shape(check)
                yield check.instead(status) if status else check

    def judge_alone(self, check: FetchResult, homes: set[str]) -> Status | None:
        known, last = self._previous.pages.get(check.asked), self._previous.statuses.get(check.asked)
        if self.newly_redirected(check):
            path = path_of(check.destination)
            if (path == "/" or check.destination in homes) and path != path_of(check.asked):
                # Taking a start page for gone would take all that lies behind it along.
                state: Literal["unknown", "gone"] = "unknown" if check.asked in homes else "gone"
                return Status(state, check.code, "redirects to the home page")
        if not known or not check.reading:
            return None
        before, now = known.summary, check.reading.summary
        withdrawn = before.canonical and error_pages.is_unlisted(now) and check.asked not in homes
        if withdrawn and not self._keeps_text(check):
            return WITHDRAWN
        emptied = before.region and not now.region
        return EMPTY_REGION if emptied and self._previous.current and last != EMPTY_REGION else None

    def newly_redirected(self, check: FetchResult) -> bool:
        """Whether a page that stood, or was gone, at its own URL now redirects."""
        known, last = self._previous.pages.get(check.asked), self._previous.statuses.get(check.asked)
        if not check.destination:
            return False
        if known:
            before = self._policy.urls.page(known.response.location)
            return before.partition("?")[0] != check.destination.partition("?")[0]
        return last is not None and last.state == "gone"

    def _hold(self, check: FetchResult, group: str) -> bool:
        if group:
            self._first_seen.setdefault(group, self._checked - 1)
            # A redesign can redirect every page, so what waits is kept small.
            self._held[group].append(zstandard.compress(pickle.dumps(check), 1))
        return bool(group)

    def _release_session(self, session: Session, checks: list[FetchResult], homes: set[str]) -> Iterator[FetchResult]:
        culprit = session.ended_by(checks, homes)
        known = [check for check in checks if check.asked in self._previous.pages]
        # A few pages that stay closed to a member have simply changed.
        accepted = session.alive and len(known) <= self._checked / 2 and self._outlasted(known)
        for check in checks:
            if check is culprit:
                yield check.instead(ENDS_SESSION)
            elif session.lapsed and not accepted:
                yield check.instead(LAPSED)
            elif not self._hold(check, self._group(check)):
                yield check

    def _group(self, check: FetchResult) -> str:
        known = self._previous.pages.get(check.asked)
        if self.newly_redirected(check):
            return "to " + check.destination.partition("?")[0]
        if not check.reading:
            return ""
        summary = check.reading.summary
        group = f"like {summary.shape}"
        if known:
            changed = summary.shape != known.summary.shape and (summary.shape or summary.wall)
            is_suspect = changed or known.summary.region > summary.region or self._turned_html(check)
            return group if is_suspect or (not summary.shape and self._wall(check)) else ""
        return group if summary.wall or group in self._first_seen or _is_misnamed(check) else ""

    def _judge(self, group: str, checks: list[FetchResult]) -> Status | None:
        pages = self._previous.pages
        known = [check for check in checks if check.asked in pages]
        most = len(known) >= 2 and len(known) > self._checked / 2
        redirected = group.startswith("to ")
        walled = [check for check in known if self._turned_wall(check) or (redirected and _turned_to_sign_in(check))]
        if redirected and (most or walled) and self._session:
            return LAPSED
        # The same wall in several places is no guess, and neither is one in place of a feed.
        certain = len(walled) >= 2 or any(map(self._turned_html, walled))
        if known and not certain and self._outlasted(known):
            return None
        if redirected:
            return SENT_AWAY if most or walled else None
        strangers = [c for c in checks if c.asked not in pages and c.reading and c.reading.summary.wall]
        if walled or len(strangers) >= 3:
            return BLOCKED
        if strangers and all(map(_sent_to_form, checks)):
            return SENT_AWAY
        # With no telling words: pages that differed, and from some point on nearly all look the same.
        differed = len({pages[check.asked].summary.shape or check.asked for check in known}) >= 3
        since_then = len(known) >= 0.75 * (self._checked - self._first_seen[group])
        again = all(self._previous.statuses.get(check.asked) == BLOCKED for check in known)
        return BLOCKED if group != "like " and differed and (most or (since_then and not again)) else None

    def _judge_shape(self, check: FetchResult) -> Status | None:
        """Of one page, whatever the others are like. What is surely no content stays unknown until it is accepted."""
        if self._previous.trusting or not check.reading:
            return None
        if check.asked not in self._previous.pages:
            return BLOCKED if _is_misnamed(check) else None
        wall, turned_html = self._wall(check), self._turned_html(check)
        is_certain = wall in ("consent", "challenge") or (turned_html and bool(wall or check.reading.summary.shape))
        if is_certain or ((wall or turned_html) and not self._outlasted([check])):
            return SENT_AWAY if check.destination else BLOCKED
        return None

    def _wall(self, check: FetchResult) -> Wall | None:
        if not (check.reading and check.response and check.reading.may_be_wall):
            return None
        if self._previous.pages[check.asked].summary.version == check.reading.summary.version:
            return None
        return self._policy.wall(check.asked, self._previous.stored(check.asked), check.response)

    def _outlasted(self, known: list[FetchResult]) -> bool:
        previous = self._previous
        suspected = (BLOCKED, SENT_AWAY, LAPSED)
        return all(previous.statuses.get(c.asked) in suspected and previous.lasted(c.asked) >= PATIENCE for c in known)

    def _turned_wall(self, check: FetchResult) -> bool:
        last = self._previous.pages[check.asked].summary
        arrived = self._previous.pages.get(check.page)
        now = check.reading.summary if check.reading else arrived.summary if arrived else last
        if not now.wall or last.wall:
            return False
        return bool(check.destination) or (now.title != last.title and not self._keeps_text(check))

    def _turned_html(self, check: FetchResult) -> bool:
        was = self._previous.pages[check.asked].response.content_type
        is_html = check.reading is None or check.reading.format == "text/html"
        return is_html and bool(was) and "html" not in was and self._was_no_page(check)

    def _was_no_page(self, check: FetchResult) -> bool:
        """Some servers send HTML under another type."""
        stored = self._previous.stored(check.asked)
        declared = formats.declared_format(stored.location, stored.content_type)
        return formats.actual_format(stored.location, declared, stored.body) != "text/html"

    def _keeps_text(self, check: FetchResult) -> bool:
        assert check.response
        before = self._policy.text(check.asked, self._previous.stored(check.asked))
        # Its heading may go with its title.
        body = [line for line in before if line.level != 1] or before
        return error_pages.keeps_text(body, self._policy.text(check.asked, check.response))


def _unpacked(packed: list[bytes]) -> list[FetchResult]:
    return [pickle.loads(zstandard.decompress(one)) for one in packed]


def _is_misnamed(check: FetchResult) -> bool:
    """Whether an address that names data or a document answers with a short web page that asks for something."""
    reading = check.reading
    if not (reading and reading.format == "text/html" and reading.may_be_wall and reading.length <= VERY_SHORT):
        return False
    return formats.format_by_name(check.asked).endswith(("json", "xml", "pdf", "csv"))


def _sent_to_form(check: FetchResult) -> bool:
    """A password field alone proves little: many sites have one in the corner of every page."""
    bare = check.reading is not None and check.reading.length <= VERY_SHORT
    return bool(check.destination) and check.page == check.asked and (bare or _turned_to_sign_in(check))


def _turned_to_sign_in(check: FetchResult) -> bool:
    return bool(SIGN_IN_PATH.search(path_of(check.destination))) and not SIGN_IN_PATH.search(path_of(check.asked))

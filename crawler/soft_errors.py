"""Tell changes from outages that answer 200: expired logins, challenge pages, redirects to the home page.

One such answer looks like a change. So it is held until the rest of the site has been checked, and
judged with the others like it.
"""

import pickle
from collections import defaultdict
from collections.abc import Iterator
from typing import Literal

import zstandard

from crawler.content import error_pages, extracted, formats, walls
from crawler.content.error_pages import SIGN_IN_PATH, VERY_SHORT
from crawler.fetch import WITHDRAWN, FetchResult
from crawler.linkfilter.filter import ENDS_SESSION
from crawler.records import CrawlPolicy, Previous, Status, Wall
from crawler.urls import path_of

LAPSED = Status("unknown", "session_lapsed", 401, "the session has lapsed: sign in again")

# What a page showed of the session, and what it shows now.
_LOSSES = {("in", "none"), ("in", "out"), ("none", "out"), ("in", "denied"), ("none", "denied"), ("out", "denied")}


class Session:
    """What the pages of one crawl show of whether the watch is still signed in."""

    def __init__(self, previous: Previous) -> None:
        self._previous = previous
        self.alive = False  # whether any page of this crawl was served to a member
        self._in_doubt = False
        self._denied = False

    @property
    def lapsed(self) -> bool:
        """A page that shows less than it did proves nothing if a later one is still served to a member."""
        return self._denied or self._in_doubt

    def depends_on(self, result: FetchResult) -> bool:
        """Note what a result shows, and say whether it would be different if the session had lapsed."""
        known = self._previous.pages.get(result.asked)
        shown = result.parsed.summary.session if result.parsed else ""
        if known and (known.summary.session, shown) in _LOSSES and not self._previous.accept_all:
            self._in_doubt = True
            self._denied |= shown == "denied"
            return True
        served_again = known and not result.parsed and result.response and result.response.body
        if shown == "in" or (known and served_again and known.summary.session == "in"):
            self.alive, self._in_doubt = True, False
        if known:
            return result.ends_session or (result.status is not None and result.status.state == "gone")
        return result.ends_session or shown in ("out", "denied")

    def ended_by(self, results: list[FetchResult], homes: set[str]) -> FetchResult | None:
        """Once a session is over, every answer may delete its cookie. The link that ended it stands out."""
        deleting = [result for result in results if result.ends_session]
        if any(result.asked in homes for result in deleting):
            return None
        new = [result for result in deleting if result.asked not in self._previous.approved_urls]
        suspects = new if len(deleting) == 1 else [result for result in new if result.code]
        return suspects[0] if len(suspects) == 1 else None


BLOCKED = Status("unknown", "blocked", reason="blocked: a challenge or sign-in page stands in its place")
SENT_AWAY = Status("unknown", "sent_away", reason="blocked: it redirects to a sign-in form, or to where most pages do")
EMPTY_REGION = Status("unknown", "empty_region", reason="the selected region is empty")
MAX_SUSPECT_SNAPSHOTS = 3  # for which a guess keeps a page unknown

_SESSION = "session"  # the group of what depends on it


class SoftErrorDetector:
    """Holds back the results that may be outages, and gives each its status once the rest of the site is known."""

    def __init__(self, policy: CrawlPolicy, previous: Previous) -> None:
        self._policy = policy
        self._previous = previous
        self._session = Session(previous) if policy.link_rules.signed_in and policy.detect_traps else None
        self._checked = 0  # known pages so far
        self._held: dict[str, list[bytes]] = defaultdict(list)
        self._first_seen: dict[str, int] = {}
        self._verdicts: dict[str, Status] = {}

    def hold(self, result: FetchResult) -> bool:
        """Keep the result for `release` if it is suspect."""
        self._checked += result.asked in self._previous.pages
        return self._hold(
            result, _SESSION if self._session and self._session.depends_on(result) else self._group(result)
        )

    def release(self, homes: set[str]) -> Iterator[FetchResult]:
        """The held results. One that was not what it seemed now has the status that it deserves."""
        if self._session:
            yield from self._release_session(self._session, _unpacked(self._held.pop(_SESSION, [])), homes)
        held, self._held = self._held, defaultdict(list)
        for group, packed in held.items():
            results = _unpacked(packed)
            verdict = None if self._previous.accept_all else self._verdicts.get(group) or self._judge(group, results)
            if verdict:
                self._verdicts[group] = verdict
            for result in results:
                status = verdict or self.judge_alone(result, homes) or self._judge_page(result)
                yield result.instead(status) if status else result

    def judge_alone(self, result: FetchResult, homes: set[str]) -> Status | None:
        known, last = self._previous.pages.get(result.asked), self._previous.statuses.get(result.asked)
        if self.newly_redirected(result):
            path = path_of(result.destination)
            if (path == "/" or result.destination in homes) and path != path_of(result.asked):
                # Taking a start page for gone would take all that lies behind it along.
                state: Literal["unknown", "gone"] = "unknown" if result.asked in homes else "gone"
                return Status(state, "redirects_home", result.code, "redirects to the home page")
        if not known or not result.parsed:
            return None
        before, now = known.summary, result.parsed.summary
        withdrawn = before.canonical and error_pages.is_unlisted(now) and result.asked not in homes
        if withdrawn and not self._keeps_text(result):
            return WITHDRAWN
        emptied = before.region and not now.region
        return EMPTY_REGION if emptied and self._previous.same_query and last != EMPTY_REGION else None

    def newly_redirected(self, result: FetchResult) -> bool:
        """Whether a page that stood, or was gone, at its own URL now redirects."""
        known, last = self._previous.pages.get(result.asked), self._previous.statuses.get(result.asked)
        if not result.destination:
            return False
        if known:
            before = self._policy.urls.page(known.response.location)
            return before.partition("?")[0] != result.destination.partition("?")[0]
        return last is not None and last.state == "gone"

    def _hold(self, result: FetchResult, group: str) -> bool:
        if group:
            self._first_seen.setdefault(group, self._checked - 1)
            # A redesign can redirect every page, so what waits is kept small.
            self._held[group].append(zstandard.compress(pickle.dumps(result), 1))
        return bool(group)

    def _release_session(self, session: Session, results: list[FetchResult], homes: set[str]) -> Iterator[FetchResult]:
        culprit = session.ended_by(results, homes)
        known = [result for result in results if result.asked in self._previous.pages]
        # A few pages that stay closed to a member have simply changed.
        accepted = session.alive and len(known) <= self._checked / 2 and self._outlasted(known)
        for result in results:
            if result is culprit:
                yield result.instead(ENDS_SESSION)
            elif session.lapsed and not accepted:
                yield result.instead(LAPSED)
            elif not self._hold(result, self._group(result)):
                yield result

    def _group(self, result: FetchResult) -> str:
        known = self._previous.pages.get(result.asked)
        if self.newly_redirected(result):
            return "to " + result.destination.partition("?")[0]
        if not result.parsed:
            return ""
        summary = result.parsed.summary
        group = f"like {summary.short_page_hash}"
        if known:
            changed = summary.short_page_hash != known.summary.short_page_hash and (
                summary.short_page_hash or summary.is_blocked
            )
            is_suspect = changed or known.summary.region > summary.region or self._turned_html(result)
            return group if is_suspect or (not summary.short_page_hash and self._wall(result)) else ""
        return group if summary.is_blocked or group in self._first_seen or _is_misnamed(result) else ""

    def _judge(self, group: str, results: list[FetchResult]) -> Status | None:
        pages = self._previous.pages
        known = [result for result in results if result.asked in pages]
        most = len(known) >= 2 and len(known) > self._checked / 2
        redirected = group.startswith("to ")
        walled = [
            result for result in known if self._turned_wall(result) or (redirected and _turned_to_sign_in(result))
        ]
        if redirected and (most or walled) and self._session:
            return LAPSED
        # The same wall in several places is no guess, and neither is one in place of a feed.
        certain = len(walled) >= 2 or any(map(self._turned_html, walled))
        if known and not certain and self._outlasted(known):
            return None
        if redirected:
            return SENT_AWAY if most or walled else None
        strangers = [c for c in results if c.asked not in pages and c.parsed and c.parsed.summary.is_blocked]
        if walled or len(strangers) >= 3:
            return BLOCKED
        if strangers and all(map(_sent_to_form, results)):
            return SENT_AWAY
        # With no telling words: pages that differed, and from some point on nearly all look the same.
        differed = len({pages[result.asked].summary.short_page_hash or result.asked for result in known}) >= 3
        since_then = len(known) >= 0.75 * (self._checked - self._first_seen[group])
        again = all(self._previous.statuses.get(result.asked) == BLOCKED for result in known)
        return BLOCKED if group != "like " and differed and (most or (since_then and not again)) else None

    def _judge_page(self, result: FetchResult) -> Status | None:
        """Of one page, whatever the others are like. What is surely no content stays unknown until it is accepted."""
        if self._previous.accept_all or not result.parsed:
            return None
        if result.asked not in self._previous.pages:
            return BLOCKED if _is_misnamed(result) else None
        wall, turned_html = self._wall(result), self._turned_html(result)
        is_certain = wall in ("consent", "challenge") or (
            turned_html and bool(wall or result.parsed.summary.short_page_hash)
        )
        if is_certain or ((wall or turned_html) and not self._outlasted([result])):
            return SENT_AWAY if result.destination else BLOCKED
        return None

    def _wall(self, result: FetchResult) -> Wall | None:
        if not (result.parsed and result.response and result.parsed.may_be_wall):
            return None
        if self._previous.pages[result.asked].summary.version == result.parsed.summary.version:
            return None
        before, now = extracted.unpack(self._previous.content(result.asked)), extracted.unpack(result.parsed.content)
        if before and now and walls.keeps_its_text(before, now):
            return None
        return self._policy.wall(result.asked, self._previous.stored(result.asked), result.response)

    def _outlasted(self, known: list[FetchResult]) -> bool:
        previous = self._previous
        suspected = (BLOCKED, SENT_AWAY, LAPSED)
        return all(
            previous.statuses.get(c.asked) in suspected and previous.lasted(c.asked) >= MAX_SUSPECT_SNAPSHOTS
            for c in known
        )

    def _turned_wall(self, result: FetchResult) -> bool:
        last = self._previous.pages[result.asked].summary
        arrived = self._previous.pages.get(result.page)
        now = result.parsed.summary if result.parsed else arrived.summary if arrived else last
        if not now.is_blocked or last.is_blocked:
            return False
        return bool(result.destination) or (now.title != last.title and not self._keeps_text(result))

    def _turned_html(self, result: FetchResult) -> bool:
        was = self._previous.pages[result.asked].response.content_type
        is_html = result.parsed is None or result.parsed.format == "text/html"
        return is_html and bool(was) and "html" not in was and self._was_no_page(result)

    def _was_no_page(self, result: FetchResult) -> bool:
        """Some servers send HTML under another type."""
        stored = self._previous.stored(result.asked)
        declared = formats.declared_format(stored.location, stored.content_type)
        return formats.actual_format(stored.location, declared, stored.body) != "text/html"

    def _keeps_text(self, result: FetchResult) -> bool:
        assert result.response
        before = self._policy.text(result.asked, self._previous.stored(result.asked))
        # Its heading may go with its title.
        body = [line for line in before if line.level != 1] or before
        return error_pages.keeps_text(body, self._policy.text(result.asked, result.response))


def _unpacked(packed: list[bytes]) -> list[FetchResult]:
    return [pickle.loads(zstandard.decompress(one)) for one in packed]


def _is_misnamed(result: FetchResult) -> bool:
    """Whether an address that names data or a document answers with a short web page that asks for something."""
    parsed = result.parsed
    if not (parsed and parsed.format == "text/html" and parsed.may_be_wall and parsed.length <= VERY_SHORT):
        return False
    return formats.format_by_name(result.asked).endswith(("json", "xml", "pdf", "csv"))


def _sent_to_form(result: FetchResult) -> bool:
    """A password field alone proves little: many sites have one in the corner of every page."""
    bare = result.parsed is not None and result.parsed.length <= VERY_SHORT
    return bool(result.destination) and result.page == result.asked and (bare or _turned_to_sign_in(result))


def _turned_to_sign_in(result: FetchResult) -> bool:
    return bool(SIGN_IN_PATH.search(path_of(result.destination))) and not SIGN_IN_PATH.search(path_of(result.asked))

"""For a watch that signs in: whether the session has lapsed, and which link ended it."""

from crawler.checking import Check
from crawler.records import Previous, Status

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

    def depends_on(self, check: Check) -> bool:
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

    def ended_by(self, checks: list[Check], homes: set[str]) -> Check | None:
        """Once a session is over, every answer may delete its cookie. The link that ended it stands out."""
        deleting = [check for check in checks if check.ends_session]
        if any(check.asked in homes for check in deleting):
            return None
        new = [check for check in deleting if check.asked not in self._previous.vetted]
        suspects = new if len(deleting) == 1 else [check for check in new if check.code]
        return suspects[0] if len(suspects) == 1 else None

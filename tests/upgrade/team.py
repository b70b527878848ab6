"""What a team's use leaves in a release's data: marks, notes, accounts, secrets, screenshots and a backfill.

The committed data was made from these very pages, so they never change.
"""

import hashlib
from base64 import b64encode

from tests.support.site import page, write_mirror
from webdelta.web.accounts import Accounts

CLUB = "http://club.test/"
WATCHES = ["old-club", "old-rules"]
LOGIN = "member:not-a-real-password"
ACCOUNTS = {"editor": ("editor", "an editor's password"), "reader": ("reader", "a reader's password")}


def club(fee):
    """One page, for members only."""

    def answer(request):
        is_member = request.headers["Authorization"] == f"Basic {b64encode(LOGIN.encode()).decode()}"
        return page("Club", f"The fee is {fee} a year.") if is_member else 401

    return {CLUB: answer}


def rules(folder, date, guests):
    return write_mirror(folder / date, {"/": page("Rules", f"Members may bring {guests} guests.")}, "rules.test")


def live_through(tracker, site, folder):
    tracker.add("old-club", CLUB, depth=0, basic_auth=LOGIN, screenshots=True, proxy="env:SHOP_PROXY", title="The club")
    for fee in (20, 25):
        site.pages = club(fee)
        tracker.snapshot("old-club")

    tracker.add("old-rules", "https://rules.test/", group="Legal")
    tracker.each("old-rules", [rules(folder, "2020-03-01", "three"), rules(folder, "2020-04-01", "no")])
    accounts = Accounts(tracker.server.home)
    for name, (role, password) in ACCOUNTS.items():
        accounts.add(name, password, role)
    fee, guests = (entry.change.id for entry in tracker.inbox(watches=WATCHES))
    tracker.mark(fee, read=True, reader="editor")
    tracker.mark(guests, starred=True, note="Ask the board.\nBy Friday – über alles.", reader="editor")
    tracker.mark(guests, read=True, note="Done", reader="reader")
    tracker.backfill("old-rules", [rules(folder, "2020-01-01", "one"), rules(folder, "2020-02-01", "two")])


def answers(tracker):
    found = {
        f"inbox of {reader}": [
            [entry.change.id, entry.change.excerpt, entry.unread, entry.starred, [vars(note) for note in entry.notes]]
            for entry in tracker.inbox("all", watches=WATCHES, reader=reader)
        ]
        for reader in ACCOUNTS
    }
    pictures = tracker.diff("old-club", 1, 2).screenshots(CLUB, marked=False)
    return found | {
        "screenshots": [hashlib.sha256(picture).hexdigest() for picture in pictures],
        "dates": [snapshot.taken_at.isoformat() for snapshot in tracker.log("old-rules")],
        "search": [entry.change.id for entry in tracker.inbox("all", watches=WATCHES, search="no guests")],
    }

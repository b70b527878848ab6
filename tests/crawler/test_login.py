"""Signing in through a form."""

from itertools import count
from urllib.parse import parse_qs

import pytest

from tests.support.site import Reply, page, redirect
from webdelta import WebdeltaError

FORM = """<form action=/search><input name=q></form>
<form method=post action=/session><input type=hidden name=csrf value=t0ken>
<input name=email><input type=password name=secret><button>Sign in</button></form>"""


class Members:
    def __init__(self, site):
        self.password, self.attempts, self.session, self.text = "right", 0, None, "Ten euros"
        self.lapses_at = None
        self._numbers = count()
        site.pages = {"/login": page("Sign in", FORM), "/session": self._sign_in, "*": self._page}

    def _sign_in(self, request):
        self.attempts += 1
        if parse_qs(request.body.decode()) != {"csrf": ["t0ken"], "email": ["ada"], "secret": [self.password]}:
            return page("Sign in", f"Wrong password {FORM}")
        self.session = f"id={next(self._numbers)}"
        return redirect("/", 303, **{"Set-Cookie": self.session})

    def _page(self, request):
        if request.path == self.lapses_at:
            self.session = self.lapses_at = None
        if not self.session or request.headers["Cookie"] != self.session:
            return redirect("/login", 302)
        assert request.path != "/logout"
        return Reply(page(request.path, self.text * (request.path == "/b"), ["/a", "/b", ("/logout", "Log out")]))


def sign_in(site, password="right"):
    return {"login": f"{site.url}/login", "login_field": ["user=ada", f"password={password}"], "login_check": "Log out"}


def test_the_session_is_kept_and_begun_again_when_it_lapses(site, watch):
    members = Members(site)
    watch.start(**sign_in(site))
    assert watch.pages() == ["/", "/a", "/b"]
    assert "right" not in watch.tracker.watch(watch.name).query
    assert (watch.run(), members.attempts) == ({}, 1)
    members.session = None
    assert (watch.run(), members.attempts) == ({}, 2)
    members.lapses_at, members.text = "/b", "Twenty euros"
    assert (watch.run(), members.attempts) == ({"/b": "modified content"}, 3)


def test_a_refused_login_is_one_notice_and_is_not_tried_again(site, watch, hook):
    members = Members(site)
    watch.start(**sign_in(site), notify=hook.destination)
    members.password, members.session = "changed", None
    for _ in range(4):
        with pytest.raises(WebdeltaError, match=r"Signing in at .* failed"):
            watch.run()
    assert members.attempts == 2
    (notice,) = hook.told()
    assert "Signing in" in notice["message"]
    watch.edit(**sign_in(site, "changed"))
    assert watch.run() == {}

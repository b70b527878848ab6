import threading

import pytest

from crawler.linkfilter.unsafe_links import LinkRules, marks_of
from crawler.live.throttle import shared_robots
from crawler.urls import Urls
from cypher.errors import SettingError
from cypher.validators import url_pattern

SITE = "https://site.test"


def verdict(path, label, rel="", signed_in=False, source="/shop/a"):
    url = Urls().resolve(SITE + "/", path)
    found = LinkRules((), (), signed_in, lambda *_: False).objection(url, marks_of(url, label, rel), SITE + source)
    return found and found.kind


@pytest.mark.parametrize("signed_in", [False, True])
@pytest.mark.parametrize(
    ("path", "label", "kind"),
    [
        ("/account/logout", "", "acts"),
        ("/users/sign_out", "Leave now, Ann", "acts"),
        ("/Account/LogOff.aspx", "", "acts"),
        ("/s/41", "Déconnexion", "acts"),
        ("/s/41", "ログアウト (ann)", "acts"),
        ("/wp-login.php?action=logout&_wpnonce=5f2", "Bye", "acts"),
        ("/index.php?title=Special:UserLogout&returnto=A", "", "acts"),
        ("/index.php?route=account/logout", "", "acts"),
        ("/ucp.php?mode=logout", "", "acts"),
        ("/?abmelden", "", "acts"),
        ("/doku.php?id=a&do=edit", "", "acts"),
        ("/a?aktion=bearbeiten", "", "acts"),
        ("/shop/?add-to-cart=12", "Buy", "acts"),
        ("/cart/add/12", "+", "acts"),
        ("/blog/12/delete", "x", "acts"),
        ("/posts/12/like", "", "acts"),
        ("/delete_post.php?id=4", "x", "acts"),
        ("/list/unsubscribe", "Stop these mails", "acts"),
        ("/go?to=7&csrf_token=abc", "Go", "acts"),
        ("/a?print=1", "", "view"),
        ("/w/index.php?title=A&oldid=12", "3 May", "view"),
        ("/w/index.php?title=A&action=history", "", "view"),
        ("/a?view=source", "", "view"),
        ("/shop/a/print", "", "view"),
        ("/node/12/drucken", "", "view"),
        ("/shop/a?sort=price&dir=asc", "Price", "view"),
        ("/shop/a?C=M;O=D", "Last modified", "view"),
        ("/p/12", "Printable version", "view"),
        ("/help/how-to-log-out", "How to log out", None),
        ("/help/logout", "How to log out", None),
        ("/doku.php?id=logout", "How to log out", None),
        ("/doku.php?id=delete", "delete", None),
        ("/commands/npm-logout.html", "npm logout", None),
        ("/sql-delete.html", "DELETE", None),
        ("/javax/print/package-summary.html", "javax.print", None),
        ("/print", "Print", None),
        ("/history", "History", None),
        ("/index.php?view=history", "History", None),
        ("/watch?v=abc", "Film", None),
        ("/edit-your-profile", "Edit your profile", None),
        ("/news/2026/new", "New", None),
        ("/list?sort=new&page=2", "Next", None),
        ("/shop/a?order=1207", "Order 1207", None),
        ("/shop/a?dir=docs", "docs", None),
    ],
)
def test_what_a_link_gives_away(path, label, kind, signed_in):
    assert verdict(path, label, signed_in=signed_in) == kind


@pytest.mark.parametrize(
    ("path", "label", "rel", "kind"),
    [
        ("/docs/commands/delete", "delete", "", "acts"),
        ("/logout.html", "", "", "acts"),
        ("/partner", "Partner", "nofollow", "nofollow"),
        ("/list?page=2", "Next", "next nofollow", "nofollow"),
    ],
)
def test_a_session_calls_for_more_care(path, label, rel, kind):
    assert [verdict(path, label, rel, signed_in) for signed_in in (False, True)] == [None, kind]


@pytest.mark.parametrize(
    ("pattern", "matches"),
    [
        ("*/tag/*", True),
        ("/tag/*", True),
        ("site.test/tag/*?page=*", True),
        ("HTTPS://site.test/*", True),
        ("*/café?*", True),
        ("*/tag", False),
        ("/tag/café.page=2", False),
        ("*=2*2", False),
        ("*a" * 40 + "b", False),
    ],
)
def test_a_pattern_covers_the_whole_url(pattern, matches):
    assert LinkRules((), [url_pattern(pattern)], False, None).includes(f"{SITE}/tag/caf%C3%A9?page=2") == matches


def test_a_pattern_that_can_match_nothing_is_refused():
    with pytest.raises(SettingError, match=r'write "\*do=edit\*"'):
        url_pattern("do=edit")


def test_a_copy_of_robots_txt_serves_each_watch_once(tmp_path):
    fetched = []

    def ask(watch):
        assert shared_robots(tmp_path, SITE, watch, lambda: fetched.append(watch) or b"\xff rules") == b"\xff rules"

    threads = [threading.Thread(target=ask, args=[watch]) for watch in "abc"]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert len(fetched) == 1
    ask("b")
    assert len(fetched) == 2

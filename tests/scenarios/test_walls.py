"""Consent walls and challenges are known by their shape, in any language."""

import pytest

from crawler.content.page import ContentRules, Page
from crawler.content.walls import wall_in_place_of
from crawler.records import Response
from crawler.urls import Urls
from tests.support.site import Reply, page, redirect

MENU = '<nav><a href="/">Start</a> <a href="/a">Politik</a> <a href="/b">Sport</a></nav>'
NEWS = "Der Stadtrat hat am Montag den Haushalt beschlossen, und die Gebühren steigen im neuen Jahr. "
ARTICLE = f"<title>Zeitung</title>{MENU}<h1>Haushalt</h1><p>{NEWS}</p><footer>© Zeitung</footer>"
CONSENT = (
    "<title>Zeitung</title><h1>Bevor Sie fortfahren</h1><p>Wir und unsere Partner verwenden Cookies.</p>"
    "<form method=post><button>Alle ablehnen</button><button>Alle akzeptieren</button></form>"
)
CHALLENGE = "<title>Einen Moment bitte</title><p>Ihr Browser wird geprüft.</p><script src=/pruefung.js></script>"


def read(markup):
    url = "https://site.test/a"
    return Page(url, Response(url, 200, markup.encode(), "text/html; charset=utf-8"), Urls(), ContentRules())


@pytest.mark.parametrize(
    ("now", "wall"),
    [
        (CONSENT, "consent"),
        (f"<title>Zeitung</title>{MENU}<div class=gdpr><p>Ihre Wahl</p><input type=submit value=Ja></div>", "consent"),
        (
            f"<title>続行する前に</title><p>{'当社はクッキーを使用します。' * 400}</p><a href=/ok>同意する</a>",
            "consent",
        ),
        (f"{CHALLENGE}<noscript>Bitte JavaScript einschalten</noscript>", "challenge"),
        (CHALLENGE, "unsure"),
        ("<title>Проверка</title><p>Подтвердите, что вы не робот</p><form><button>Далее</button></form>", "unsure"),
        (ARTICLE + "<div class=cookies>Wir verwenden Cookies. <button>OK</button></div>", None),
        (ARTICLE.replace(NEWS, "Die Sitzung fällt aus."), None),
        (ARTICLE.replace(NEWS, "Ausverkauft. <button>Benachrichtigen</button>"), None),
        (page("Umzug", "Wir ziehen um.", ["/neu"]) + "<script></script>", None),
    ],
)
def test_what_stands_in_place_of_an_article(now, wall):
    assert wall_in_place_of(read(ARTICLE), read(now)) == wall


def test_a_page_that_has_always_been_a_few_words_is_no_challenge():
    old, new = (f"<title>{text}</title>{text}<script></script><noscript></noscript>" for text in ("All up", "Outage"))
    assert wall_in_place_of(read(old), read(new)) is None


@pytest.mark.parametrize("answer", [CONSENT, redirect("/wahl?ziel=a", 302), redirect("/wahl?ziel=a", 301)])
def test_a_consent_wall_stays_unknown_and_is_told(watch, site, hook, answer):
    site.pages = {"/": page("Start", "", ["/a", "/b"]), "/a": ARTICLE.replace(NEWS, NEWS * 50), "/b": page("Sport")}
    watch.start(notify=hook.destination)
    site.pages |= {"/a": answer, "/wahl?ziel=a": CONSENT}
    for _ in range(4):
        assert watch.run() == {"/a": "unknown"}
    assert hook.titles() == ["needs attention"]
    assert watch.run(accept=True) != {"/a": "unknown"}


@pytest.mark.parametrize(
    "wall", [CHALLENGE, page("Sicherheitsprüfung", "Warten"), Reply(f"<html>{CHALLENGE}", type="application/json")]
)
def test_a_challenge_in_place_of_json(watch, site, wall):
    site.pages = {"/": page("Start", "", ["/api", "/new.json"]), "/api": Reply("[1]", type="application/json")}
    site.pages["/new.json"] = CHALLENGE
    watch.start()
    site.pages["/api"] = wall
    assert watch.run() == {"/api": "unknown", "/new.json": "unknown"}

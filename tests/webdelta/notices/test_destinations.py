"""What reaches a webhook or a chat."""

import json
import re
from operator import itemgetter
from urllib.parse import parse_qsl
from xml.etree import ElementTree

import pytest
from apprise.plugins.discord import NotifyDiscord
from apprise.plugins.slack import NotifySlack
from requests.adapters import HTTPAdapter

from graphstore.records import Notice
from tests.support.site import Reply, redirect
from webdelta import WebdeltaError
from webdelta.notices import destinations
from webdelta.watch.secrets import Secrets

LINK = "https://site.test/@jo/a_b*c"
TITLE = "@everyone x@here /@everyone <!channel> <@1> [text](https://evil.test) <https://evil.test|text> **big** `x`"

SLACK = "slack://T1JJ3T3L2/A1BRTD4JD/TIiajkdnlazkcOXrIdevi7FQ"
SERVICES = {
    "telegram": ("tgram://123456789:abcdefg_hijklmnop/12", itemgetter("text")),
    "telegram in Markdown": ("tgram://123456789:abcdefg_hijklmnop/12?format=markdown", itemgetter("text")),
    "slack": (SLACK, lambda told: told["attachments"][0]["text"]),
    "slack in blocks": (f"{SLACK}?blocks=yes", lambda told: told["attachments"][0]["blocks"][1]["text"]["text"]),
    "google chat": ("gchat://space/key/token", itemgetter("text")),
    "teams": (
        "workflow://teams.test:443/abc123/signature",
        lambda told: told["attachments"][0]["content"]["body"][-1]["text"],
    ),
    "pushover": (f"pover://{'u' * 30}@{'a' * 30}", itemgetter("message")),
    "ntfy": ("ntfy://ntfy.test/topic", itemgetter("message")),
    "discord": (f"discord://{'1' * 18}/{'a' * 64}", itemgetter("content")),
    "zulip": (f"zulip://bot@team/{'a' * 32}", itemgetter("content")),
}


@pytest.fixture
def send(tmp_path):
    return lambda url, *blocks: destinations.send(
        url, Secrets(tmp_path), "w", [Notice("w-1", "test", "w: test", list(blocks or ["Hello"]))], None
    )


@pytest.mark.parametrize("scheme", ["http", "json", "form", "xml", "mmost"])
@pytest.mark.parametrize("status", [301, 302, 303])
def test_a_redirect_that_would_drop_the_notice_is_a_failure(send, site, scheme, status):
    site.pages = {"/new": Reply("Welcome"), "*": redirect("/new", status)}
    with pytest.raises(WebdeltaError, match=str(status)):
        send(f"{scheme}://{site.host}/old")
    assert "/new" not in site.asked()


def test_a_redirect_that_keeps_the_notice_is_followed(send, hook):
    hook.pages |= {"/a": redirect("/b", 307), "/b": redirect("/hook", 308)}
    send(f"http://jo:pw@{hook.host}/a")
    assert hook.requests[-1][1]["Authorization"] == "Basic am86cHc="
    assert len(hook.told()) == 1
    hook.pages |= {"/b": redirect("/thanks", 302), "/thanks": Reply("Thanks")}
    with pytest.raises(WebdeltaError, match=r"302.*redirect=yes"):
        send(f"{hook.url}/a")
    send(f"json://{hook.host}/a?redirect=yes")


@pytest.fixture
def chats(hook, monkeypatch):
    monkeypatch.setattr(NotifyDiscord, "notify_url", hook.url)
    monkeypatch.setattr(NotifySlack, "webhook_url", hook.url)
    hook.pages["*"] = lambda request, receive=hook.pages["*"]: Reply("ok", receive(request))
    return {
        "discord": (f"discord://{'1' * 18}/{'a' * 64}", lambda told: told["content"]),
        "slack": ("slack://T1JJ3T3L2/A1BRTD4JD/TIiajkdnlazkcOXrIdevi7FQ", lambda told: told["attachments"][0]["text"]),
        "mattermost": (f"mmost://{hook.host}/token", lambda told: told["text"]),
    }


@pytest.mark.parametrize("chat", ["discord", "slack", "mattermost"])
def test_a_title_is_plain_text_in_a_chat(send, hook, chats, chat):
    url, text_of = chats[chat]
    send(url, f"{TITLE}\n{LINK}\nOnly [-20-] {{+18+}}")
    text = text_of(hook.told()[0])
    assert [live for live in ("@everyone", "@here", "<!", "<@", "](", "<http") if live in text] == []
    assert chat == "slack" or r"\*\*big\*\* \`x\`" in text
    assert f"\n{LINK}\nOnly [-20-] {{+18+}}" in text


def test_escapes_do_not_outgrow_the_channel_and_a_webhook_gets_none(send, hook, chats):
    send(chats["discord"][0], *["*@" * 100] * 30)
    assert 800 < len(hook.told()[0]["content"]) <= 2000
    send(hook.destination, TITLE)
    assert hook.told()[0]["message"].startswith(TITLE)


def changed(count, before, deleted, inserted):
    """A notice of so many pages, each with that edit."""
    edit = {"before": before, "deleted": deleted, "inserted": inserted, "after": "today"}
    excerpt = f"{before} [-{deleted}-] {{+{inserted}+}} today"
    changes = [{"id": f"c{n}", "change": "modified", "excerpt": excerpt, "edit": edit} for n in range(count)]
    blocks = [f"Page {n}: modified (content)\nhttps://site.test/{n}\n{excerpt}" for n in range(count)]
    data = json.dumps({"changes": changes, "leading": count})
    return Notice("my_w-2-0a0a0a0a", "changes", f"my_w: {count} modified", blocks, 0, 2, data=data)


@pytest.fixture
def shown(site, monkeypatch, tmp_path):
    """Send a notice to a service's stand-in, and give the request's fields, with the message as `text`."""
    taken = []

    def take(request):
        is_form = "urlencoded" in request.headers.get("Content-Type", "")
        taken.append(dict(parse_qsl(request.body.decode())) if is_form else json.loads(request.body))
        return Reply("ok")

    site.pages["*"] = take
    monkeypatch.delenv("WEBDELTA_URL", raising=False)
    sending = HTTPAdapter.send

    def to_stand_in(adapter, request, **options):
        """Several services have their host built in."""
        request.url = site.url + request.path_url
        return sending(adapter, request, **options | {"proxies": {}})

    monkeypatch.setattr(HTTPAdapter, "send", to_stand_in)

    def send(service, notice):
        url, text_of = SERVICES[service]
        destinations.send(url, Secrets(tmp_path), "my_w", [notice], None)
        return taken[-1] | {"text": text_of(taken[-1])}

    return send


@pytest.mark.parametrize(
    ("service", "heading", "edit"),
    [
        ("telegram", "<b>Page 0: modified (content)</b>\n", "A &amp; B <s>old</s> <b>new</b> today"),
        ("telegram in Markdown", "<b>Page 0: modified (content)</b>\n", "A &amp; B <s>old</s> <b>new</b> today"),
        ("slack", "*Page 0: modified (content)*\n", "A &amp; B ~old~ *new* today"),
        ("slack in blocks", "*Page 0: modified (content)*\n", "A &amp; B ~old~ *new* today"),
        ("google chat", "\n*Page 0: modified (content)*\n", "A & B ~old~ *new* today"),
        ("teams", "**Page 0: modified (content)**\n\n", "A & B [-old-] **new** today"),
        ("pushover", "Page 0: modified (content)\n", "A & B [-old-] {+new+} today"),
        ("zulip", "**Page 0: modified (content)**\n", "A & B ~~old~~ **new** today"),
    ],
)
def test_each_service_gets_its_own_markup(shown, service, heading, edit):
    text = shown(service, changed(1, "A & B", "old", "new"))["text"]
    assert heading in text
    assert edit in text


def test_signs_from_the_web_are_not_taken_for_markup(shown):
    notice = changed(1, "<i>Sale</i> !everyone>", "~$9", "$7*")
    telegram = shown("telegram", notice)
    assert telegram["parse_mode"] == "HTML"
    marked = ElementTree.fromstring(f"<p>{telegram['text']}</p>")
    assert [(one.tag, one.text) for one in marked][2:] == [("s", "~$9"), ("b", "$7*")]
    for service in ("slack", "google chat"):
        text = shown(service, notice)["text"]
        assert "[-\u200b~\u200b$9-] {+$7\u200b*\u200b+}" in text
        assert "<!" not in text
        assert "\\" not in text
    assert r"[-\~$9-] **$7\***" in shown("teams", notice)["text"]


def utf16(text):
    return len(text.encode("utf-16-le")) // 2


@pytest.mark.parametrize(
    ("service", "limit", "length"),
    [
        ("ntfy", 4095, lambda text: max(len(text.encode()), len(json.dumps(text)) // 2)),
        ("telegram", 4096, lambda text: utf16("".join(ElementTree.fromstring(f"<p>{text}</p>").itertext()))),
        ("discord", 2000, utf16),
        ("pushover", 1024, len),
        ("slack in blocks", 3000, utf16),
        ("google chat", 4096, utf16),
        ("teams", 14_000, lambda text: len(json.dumps(text))),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_long_notice_fills_what_its_service_counts_and_no_more(shown, service, limit, length):
    for letter in "aя語😀&":
        many = shown(service, changed(100, letter * 40, letter * 20, "b" * 9))["text"]
        assert limit * 0.6 < length(many) <= limit
        assert re.search(r"… and \d+ more", many)
        one = shown(service, changed(1, letter * 13_000, "old", "new"))["text"]
        assert limit * 0.6 < length(one) <= limit
        assert one.endswith("my_w-2-0a0a0a0a")


@pytest.mark.parametrize(("kind", "type"), [("warning", "warning"), ("cleared", "success")])
def test_a_warning_and_its_end_have_their_types(hook, tmp_path, kind, type):
    destinations.send(hook.destination, Secrets(tmp_path), "w", [Notice("w-1", kind, "w: x", ["Text"])], None)
    assert hook.told()[0]["type"] == type

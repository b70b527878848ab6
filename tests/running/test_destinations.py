"""What reaches a webhook or a chat."""

import pytest
from apprise.plugins.discord import NotifyDiscord
from apprise.plugins.slack import NotifySlack

from graphstore.records import Notice
from tests.support.site import Reply, redirect
from webdelta import WebdeltaError
from webdelta.notices import destinations
from webdelta.watch.secrets import Secrets

LINK = "https://site.test/@jo/a_b*c"
TITLE = "@everyone x@here /@everyone <!channel> <@1> [text](https://evil.test) <https://evil.test|text> **big** `x`"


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

"""Which typed values are secrets, where those go, and when they are deleted."""

import re
from io import BytesIO
from urllib.parse import quote

import pytest
import requests
from warcio import StatusAndHeaders, WARCWriter

from cypher.parser import parse
from graphstore import watches
from tests.support.app import threaded
from tests.support.site import Site, page, redirect
from webdelta import Tracker, WebdeltaError
from webdelta.watch.definition import definition
from webdelta.watch.secrets import Secrets


@pytest.fixture
def typed(tmp_path, monkeypatch):
    """(what the query holds, what is sent)"""
    monkeypatch.setenv("TOKEN", "of env:Hunter2")
    monkeypatch.setenv("Hunter2", "expanded")
    monkeypatch.delenv("Hunter3", raising=False)

    def read(name, value):
        secrets = Secrets(tmp_path)
        written = getattr(definition("site.test", {name: value}, secrets).settings, name)
        written = written if isinstance(written, str) else written[0]
        with secrets.saving():
            return written, Secrets(tmp_path).reveal(written)

    return read


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("basic_auth", "test-env:Hunter2"),
        ("basic_auth", "jo:test-env:Hunter2"),
        ("basic_auth", "jo:env:Hunter2!"),
        ("basic_auth", "jo:my env:Hunter2"),
        ("basic_auth", "jo:secret:Hunter2"),
        ("basic_auth", "top.secret:Hunter2"),
        ("header", "Authorization: Bearer test-env:Hunter2"),
        ("header", "X-Key: env:Hunter2+x"),
        ("header", "Cookie: stage=env:Hunter3"),
        ("proxy", "http://test-env:Hunter2@proxy.test:3128"),
        ("proxy", "http://env:Hunter2@proxy.test:3128"),
        ("notify", "json://test-env:Hunter2@hook.test/"),
        ("notify", "https://hook.test/env:Hunter3/x"),
    ],
)
def test_a_value_that_only_holds_such_letters_is_a_secret(typed, name, value):
    written, sent = typed(name, value)
    assert "Hunter" not in written
    assert sent == value


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("basic_auth", "env:TOKEN"),
        ("basic_auth", "jo:env:TOKEN"),
        ("basic_auth", "env:TOKEN:env:TOKEN"),
        ("header", "Authorization: Bearer env:TOKEN"),
        ("header", "Cookie: a=1; sid=env:TOKEN"),
        ("proxy", "env:TOKEN"),
        ("notify", "mailtos://jo:env:TOKEN@mail.test"),
    ],
)
def test_a_variable_is_named_and_its_content_is_not_expanded(typed, name, value):
    assert typed(name, value) == (value, value.replace("env:TOKEN", "of env:Hunter2"))


def test_a_variable_that_only_the_worker_has(tmp_path):
    url = "json://jo:env:WORKERS_OWN@hook.test"
    assert definition("site.test", {"notify": url}, Secrets(tmp_path)).settings.notify == (url,)


def test_a_stored_secret_can_be_named_again_and_a_password_stays_one_beside_a_variable(typed):
    written, _ = typed("basic_auth", "jo:Hunter2")
    assert typed("basic_auth", written) == (written, "jo:Hunter2")
    written, sent = typed("basic_auth", "env:TOKEN:Hunter3")
    assert ("Hunter3" in written, sent) == (False, "of env:Hunter2:Hunter3")


def test_such_a_password_in_a_url_or_a_query_file(tmp_path):
    assert "Hunter2" not in definition("https://test-env:Hunter2@site.test/", {}, Secrets(tmp_path)).text
    for line in ('basic_auth EQUALS "test-env:Hunter2"', 'notify EQUALS "json://test-env:Hunter2@hook.test"'):
        with pytest.raises(WebdeltaError, match="does not belong in a query") as refused:
            definition(f'a[url] EQUALS "site.test"\n{line}', {}, Secrets(tmp_path))
        assert "Hunter2" not in str(refused.value)


KEY = "Hunter2Hunter2x9"
NAMES = "api_key apiKey API-KEY key token access_token appid client_secret password auth sig user[token] clave"


@pytest.mark.parametrize("name", NAMES.split())
def test_a_key_in_an_address_is_a_secret(tmp_path, name):
    url = f"https://site.test/v1/?q=tea&{name}={KEY}&page=2"
    for target in (url, f"{url}\nhttps://other.test/", f'a[url] EQUALS "{url}" # as {url}\na<->b'):
        secrets = Secrets(tmp_path)
        query = definition(target, {}, secrets)
        assert KEY not in query.text
        assert secrets.reveal(query.addresses[0]) == url


@pytest.mark.parametrize(
    "pair", ["key=price", "key=BUG-12", "sort_key=created2", "token=ETH", "author=Hunter2", "tag=env:prod", "code=DE12"]
)
def test_an_ordinary_parameter_stays_as_it_is(tmp_path, pair):
    url = f"https://site.test/?{pair}"
    assert definition(url, {}, Secrets(tmp_path)).addresses == [url]


def keyed_shop(site, price, key=KEY):
    """It wants the key, and repeats it in a redirect, in a link and in its text."""
    pair = f"api_key={quote(key, safe='')}"
    site.pages = {
        f"/?{pair}": redirect(f"/list?{pair}", 302),
        f"/list?{pair}": page("List", f"Your key is {key}", [f"/kettle?{pair}"]),
        f"/kettle?{pair}": page("Kettle", f"Now {price}"),
        "*": 401,
    }


@pytest.mark.parametrize("given", ["typed", "env:SHOP_KEY"])
def test_a_key_in_an_address_is_sent_and_shown_nowhere(watch, site, hook, cli, cypher, monkeypatch, given):
    key = f"{KEY}+/="
    monkeypatch.setenv("SHOP_KEY", key)
    keyed_shop(site, 20, key)
    watch.start(f"/?api_key={quote(key, safe='') if given == 'typed' else given}", notify=hook.destination)
    keyed_shop(site, 18, key)
    assert list(watch.run().values()) == ["modified content"]
    told = hook.told()
    assert "{+18+}" in told[0]["message"]
    graph = cypher("MATCH (n {watch: $watch}) OPTIONAL MATCH (n)-[r]->() RETURN n {.*}, r {.*}", watch=watch.name)
    start = watch.pages()[0]
    shown = [cli("list", "--format", "yaml"), cli("show", watch.name, site.url + start, "--at", "2")]
    assert "Your key is" in shown[1][1]
    assert KEY not in repr([told, graph, shown])


def test_a_key_goes_to_no_other_origin_and_a_page_can_name_no_variable(watch, site, monkeypatch):
    monkeypatch.setenv("SHOP_KEY", KEY)
    monkeypatch.setenv("OTHER", KEY[::-1])
    with Site() as other:
        links = [f"{other.url}/?api_key=env:SHOP_KEY", "/a?api_key=env:OTHER"]
        site.pages["*"] = other.pages["*"] = page("Home", "", links)
        watch.start("/?api_key=env:SHOP_KEY", host=other.host, depth=1)
        assert other.asked() == ["/?api_key=env:SHOP_KEY"]
    assert site.asked() == [f"/?api_key={KEY}", "/a?api_key=env:OTHER"]


def test_a_stranger_cannot_have_a_secret_sent_anywhere_new(watch, site, monkeypatch, tmp_path):
    monkeypatch.setenv("SHOP_KEY", KEY)
    site.pages["*"] = page("Home")
    watch.edit("/?api_key=env:SHOP_KEY")
    with Tracker(trusted=False) as app, Site() as other:
        elsewhere = f"{other.url}/?k=env:SHOP_KEY"
        for request in (
            lambda: app.add("w-new", elsewhere),
            lambda: app.edit(watch.name, url=elsewhere),
            lambda: app.edit(watch.name, proxy=other.url),
            lambda: app.edit(watch.name, login=elsewhere, login_field="user=jo"),
        ):
            with pytest.raises(WebdeltaError, match="somewhere new"):
                request()
        app.edit(watch.name, url=f"{site.url}/new?api_key=env:SHOP_KEY")
        assert app.survey(f"{site.url}/?token=typed123").url == f"{site.url}/?token=typed123"
        app.survey(f"{site.url}/?k=env:SHOP_KEY")
        (listed := tmp_path / "list.txt").write_text(f"{site.url}/?k=env:SHOP_KEY\n")
        (step,) = app.import_file(listed)
        app.snapshot(step.name)
        app.remove(step.name)
    assert site.asked() == ["/?k=env%3ASHOP_KEY"] * 2 + ["/?token=typed123"]


def test_a_stored_address_with_its_key_written_out_goes_on_and_its_notices_mask_it(watch, site, hook):
    tracker = watch.tracker
    keyed_shop(site, 20)
    watches.save(tracker._db, watch.name, parse(f'a[url] EQUALS "{site.url}/?api_key={KEY}"\na<-{{0,1}}>p'), False)
    tracker.snapshot(watch.name)
    tracker.edit(watch.name, notify=hook.destination)
    keyed_shop(site, 18)
    assert watch.run() == {f"/kettle?api_key={KEY}": "modified content"}
    (notice,) = hook.told()
    assert "/kettle?api_key=***" in notice["message"]
    assert KEY not in repr(notice)


def on_disk(tracker):
    return "\n".join(file.read_text() for file in (tracker.server.home / "secrets").glob("*"))


def test_a_secret_that_is_replaced_or_unset_leaves_the_disk(watch, site):
    tracker, header = watch.tracker, "X-Key: first-header"
    watch.edit("/?api_key=first-key", basic_auth="jo:first-one", header=header, notify="json://hook.test/first-hook")
    tracker.add("w-other", site.url, header=header)
    tracker.edit(watch.name, ["notify", "header"], url=f"{site.url}/?api_key=second-key", basic_auth="jo:second-one")
    assert set(re.findall(r"(?:first|second)-\w+", on_disk(tracker))) == {"first-header", "second-key", "second-one"}
    tracker.add("w-other", site.url, replace=True)
    assert "first-" not in on_disk(tracker)


def test_the_session_of_a_replaced_password_goes_with_it(watch, site):
    watch.edit(login="/login", login_field="password=first-password")
    settings = parse(watch.tracker.watch(watch.name).query).settings
    session = Secrets(watch.tracker.server.home).session_file(f"{site.url}/login", settings)
    session.write_text("{}")
    watch.tracker.edit(watch.name, title="Wiki")
    assert session.exists()
    watch.tracker.edit(watch.name, login_field="password=second-password")
    assert not session.exists()


@pytest.mark.parametrize("stored", ["written out", "as a secret"])
def test_a_new_key_is_no_change_and_hides_none(watch, site, stored):
    tracker, text = watch.tracker, f'a[url] EQUALS "{site.url}/?api_key={KEY}"\na<-{{0,1}}>p'
    keyed_shop(site, 20)
    if stored == "written out":
        watches.save(tracker._db, watch.name, parse(text), False)
    else:
        tracker.add(watch.name, text)
    tracker.snapshot(watch.name)
    tracker.edit(watch.name, url=f"{site.url}/?api_key={KEY[::-1]}")
    keyed_shop(site, 18, KEY[::-1])
    assert {path.partition(":")[0]: what for path, what in watch.run().items()} == {
        "/kettle?api_key=secret": "modified content"
    }
    assert watch.delta.pages[0].excerpt == "Now [-20-] {+18+}"


def test_a_key_in_a_file_of_watches_or_an_archive(watch, site, tmp_path):
    tracker, url, file = watch.tracker, f"{site.url}/?api_key={KEY}", tmp_path / "watches.yaml"
    file.write_text(f"watches:\n  w: {url}\n  w-query:\n    query: a[url] EQUALS '{url}'\n")
    assert KEY not in repr(tracker.apply(file)) + tracker.as_yaml()
    file.write_text(tracker.as_yaml())
    assert {step.action for step in tracker.apply(file)} == {"same"}
    with open(archive := tmp_path / "shop.warc", "wb") as out:
        writer, headers = WARCWriter(out, gzip=False), StatusAndHeaders("200 OK", [], "HTTP/1.1")
        writer.write_record(writer.create_warc_record(url, "response", BytesIO(b"<p>Tea"), http_headers=headers))
    assert tracker.snapshot(watch.name, archive).pages == 1


def test_the_app_takes_a_key_but_names_no_variable(watch, site, monkeypatch):
    monkeypatch.setenv("SHOP_KEY", KEY)
    with threaded(watch.tracker.server.home) as app:
        named = requests.post(f"{app}/api/watches", json={"url": f"{site.url}/?k=env:SHOP_KEY", "name": watch.name})
        draft = requests.post(f"{app}/api/drafts/site", json={"url": f"{site.url}/?api_key={KEY}"}).json()
        saved = requests.put(f"{app}/api/watches/{watch.name}", json={"query": draft["query"]})
    assert "somewhere new" in named.text
    assert "api_key=secret:" in saved.json()["query"]

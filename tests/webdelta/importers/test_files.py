"""Other programs' files as rules, with no database."""

import json
import zipfile
from io import BytesIO

import openpyxl
import pytest

from tests.support.deltas import Described
from tests.support.office import calc
from tests.support.site import Reply
from webdelta import WebdeltaError
from webdelta.importers import watch_file
from webdelta.importers.convert import carried
from webdelta.importers.detect import read
from webdelta.importers.plain_yaml import documents
from webdelta.watch.definition import definition
from webdelta.watch.secrets import Secrets

PAGE = """<title>Shop {title}</title><div id=main class=goods><p class=price>Price: {price} EUR
<p class=ad>Seen {seen} times<p><a href="/{link}">More</a></div><footer>Year {year}</footer>"""
USUAL = {"title": "A", "price": 1, "seen": 1, "link": "a", "year": 1}


@pytest.fixture
def imported(tmp_path):
    def found(text, name="file"):
        (tmp_path / name).write_bytes(text.encode() if isinstance(text, str) else text)
        return read(tmp_path / name)

    return found


def query_of(found, tmp_path):
    return carried(found, {}, Secrets(tmp_path), lambda *_: None)


def noticed(query):
    pages = ({"/": PAGE.format(**USUAL | edit)} for edit in ({name: "7"} for name in USUAL))
    return [
        name for name, new in zip(USUAL, pages, strict=True) if Described({"/": PAGE.format(**USUAL)}, new, query).pages
    ]


@pytest.mark.parametrize(
    ("chain", "edits"),
    [
        ("[css: .price]", "price"),
        ("css:.price,html2text", "price"),
        ("[element-by-id: main]", "price seen link"),
        ("[element-by-class: goods, css: p.price]", "price"),
        ("[css: {selector: div, exclude: .ad}, html2text]", "price"),
        ("[xpath: //div, xpath: '//p[2]']", "seen"),
        ("[html2text, grep: ^Price]", "price"),
        ("[html2text, grepi: Seen|Year]", "title price"),
        ("[html2text, keep_lines_containing: EUR]", "price"),
        (r"[element-by-tag: div, re.sub: '\d+ times']", "price link"),
        (r"[html2text, re.findall: 'Year \d']", "year"),
    ],
)
def test_a_chain_of_filters(imported, tmp_path, chain, edits):
    (found,) = imported(f"url: https://site.test/\nfilter: {chain}")
    assert (noticed(query_of(found, tmp_path)), found.lost) == (edits.split(), [])


def test_jq_paths(imported, tmp_path):
    path, more = imported(
        "url: https://a.test\nfilter: [jq: '.items[] | .price']\n---\nurl: b.test\nfilter: [jq: length]"
    )

    def sold(price, seen):
        return {"/": Reply(json.dumps({"items": [{"price": price, "seen": seen}]}), type="application/json")}

    query = query_of(path, tmp_path)
    assert [bool(Described(sold(1, 1), sold(*new), query).pages) for new in ((2, 1), (1, 2))] == [True, False]
    assert more.lost == ["the jq filter length, which is more than a path"]


def test_the_configuration_beside_the_jobs(imported, tmp_path):
    (tmp_path / "urlwatch.yaml").write_text("""
        job_defaults: {all: {timeout: 9}}
        report:
          telegram: {enabled: true, bot_token: "1:abc", chat_id: [2, 3]}
          slack: {enabled: false, webhook_url: x}
          shell: {enabled: true, command: [ls]}""")
    (found,) = imported("url: https://site.test/\nadditions_only: true", "urls.yaml")
    assert (found.settings["timeout"], found.settings["notify"]) == (["9"], ["tgram://1:abc/2/3"])
    assert found.lost == ["the key additions_only", "the reporter shell"]


def backup(path, files):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as packed:
        for name, content in files.items():
            packed.writestr(name, content if isinstance(content, bytes) else json.dumps(content))
    return path


@pytest.mark.parametrize("in_one_file", [True, False])
def test_a_backup_of_changedetection(tmp_path, in_one_file):
    day = {"enabled": True, "start_time": "09:00", "duration": {"hours": "8", "minutes": "30"}}
    watch = {"url": "https://site.test/", "title": "Shop", "tags": ["t"], "include_filters": ["#main"], "paused": True}
    watch |= {"time_between_check": {"hours": 1, "minutes": 30}, "time_between_check_use_default": False}
    watch |= {"time_schedule_limit": {"enabled": True, "timezone": "Europe/Berlin", "monday": day, "friday": day}}
    tag = {"title": "Buying", "ignore_text": [r"/seen \d+/"], "notification_urls": ["ntfy://shop"]}
    files = {"changedetection.json": {}, "w/watch.json": watch, "t/tag.json": tag, "../../escape": b"x"}
    if in_one_file:
        files = {"url-watches.json": {"watching": {"w": watch}, "settings": {"application": {"tags": {"t": tag}}}}}
    (found,) = read(backup(tmp_path / "backup.zip", files))
    query = query_of(found, tmp_path)
    assert (noticed(query), found.lost, found.paused, found.settings["notify"]) == (
        ["price"],
        [],
        True,
        ["ntfy://shop"],
    )
    assert (query.settings.title, query.settings.group) == ("Shop", "Buying")
    assert query.settings.polling_frequency == "90 minutes mon,fri 09:00-17:30 Europe/Berlin"


def test_a_zip_that_unpacks_too_far(tmp_path, monkeypatch):
    monkeypatch.setattr("webdelta.importers.changedetection.MAX_READ", 10**6)
    with pytest.raises(WebdeltaError, match="more than 1 MB"):
        read(backup(tmp_path / "bomb.zip", {"w/watch.json": b" " * 2 * 10**6}))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", "Name;URL;Folder\r\nCafé;https://site.test/a;Food\r\n".encode("utf-16")),
        ("a.html", '<!DOCTYPE NETSCAPE-Bookmark-file-1><DL><p><DT><H3>Food</H3><DL><p><DT><A HREF="https://site.test/a">Café</A></DL></DL>'),
        ("a.html", '<DL><DT><H3>Food</H3><DD>To eat<DL><DT><A HREF="https://site.test/a">Café</A></DL></DL>'),
        ("Bookmarks", '{"roots": {"bar": {"name": "Food", "children": [{"name": "Café", "url": "https://site.test/a"}]}}}'),
        ("a.csv", "Bezeichnung;Adresse;Folder\nCafé;https://site.test/a;Food"),
        ("a.yaml", "\ufeff# Mine\r\nname: Café\r\nurl: https://site.test/a\r\ntags: [Food]\r\n---\r\n"),
    ],
)  # fmt: skip
def test_names_and_groups(imported, name, text):
    (found,) = imported(text, name)
    assert (found.url, found.settings) == ("https://site.test/a", {"title": ["Café"], "group": ["Food"]})


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("url: x\nname: !!python/object/apply:os.system [ls]", "Line 2: the tag"),
        ("url: x\n\nurl: y", "Line 3: url stands here for the second time"),
        ("url: x\n\tname: y", "Line 2: this is not YAML"),
        ("a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40)), "2,000,000 values"),
        ("[" * 1000, "nests them"),
    ],
    ids=range(5),
)
def test_yaml_that_is_refused(text, cause):
    with pytest.raises(WebdeltaError, match=cause):
        documents(text)


def workbook(*sheets, hidden=()):
    book = openpyxl.Workbook()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    for number in hidden:
        sheet.row_dimensions[number].hidden = True
    book.save(file := BytesIO())
    return file.getvalue()


TITLED = [["Tea, loose", "https://site.test/a,b"], ["#1 茶", "https://site.test/c"]]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", '"Tea, loose","https://site.test/a,b"\n#1 茶,https://site.test/c'),
        ("a.txt", "https://site.test/a,b\tTea, loose\nhttps://site.test/c\t#1 茶"),
        ("a.xlsx", workbook([["Notes"]], [["Our list"], [], ["Name", "URL"], *TITLED])),
        ("upload", workbook([["Our list"], TITLED[0]], TITLED[1:])),
        ("a.ods", calc("Notes", TITLED)),
    ],
    ids=range(5),
)
def test_a_table_gives_titles_with_or_without_headings(imported, name, content):
    found = imported(content, name)
    assert ([[*one.settings["title"], one.url] for one in found], [one.lost for one in found]) == (TITLED, [[], []])


def test_add_takes_a_workbook_and_cuts_no_list_short(tmp_path):
    (tmp_path / "a.xlsx").write_bytes(workbook(TITLED))
    query = definition(tmp_path / "a.xlsx", {"title": "A\xa0B"}, Secrets(tmp_path))
    assert (list(query.addresses), query.settings.title) == ([url for _, url in TITLED], "A B")
    (tmp_path / "a.csv").write_text("".join(f"https://site.test/{n},{'note ' * 20_000}\n" for n in range(50)))
    with pytest.raises(WebdeltaError, match="larger than 4 MB"):
        definition(tmp_path / "a.csv", {}, Secrets(tmp_path))


def test_what_a_table_holds_besides_is_listed(imported):
    (found,) = imported("Tea,https://site.test/a,weekly", "a.csv")
    assert found.lost == ["the column 3"]
    shown, hidden = imported(workbook(TITLED, hidden=[2]))
    assert (shown.url, "hidden rows" in hidden.refusal) == (TITLED[0][1], True)


def test_an_export_of_distill(imported, tmp_path):
    frame = {"index": 0, "includes": [{"type": "xpath", "expr": "//div"}], "excludes": [{"type": "css", "expr": ".ad"}]}
    config = {"selections": [{"frames": [frame], "dynamic": False}], "dataAttr": "text"}
    schedule = {"type": "INTERVAL", "params": {"interval": 7200}}
    shop = {"name": "Shop", "uri": "https://site.test/", "tags": ["Buying"], "state": 45}
    shop |= {"config": json.dumps(config), "schedule": json.dumps(schedule)}
    odd = {"uri": "https://site.test/", "config": "{", "schedule": '{"type": "LIVE"}'}
    found, other = imported(json.dumps({"client": {"local": 1}, "data": [shop, odd]}))
    query = query_of(found, tmp_path)
    assert (noticed(query), found.lost, found.paused) == (["price"], [], True)
    assert (query.settings.title, query.settings.group, query.settings.polling_frequency) == (
        "Shop",
        "Buying",
        "2 hours",
    )
    assert (other.paused, other.lost) == (
        False,
        ["its config, which is not JSON", "its schedule, which is no plain interval"],
    )


@pytest.mark.parametrize(
    ("watch", "requests", "proxy"),
    [
        ({}, {"proxy": "ui-0b"}, "http://b.test:1"),
        ({}, {}, "http://a.test:1"),
        ({"proxy": "ui-0a"}, {"proxy": "ui-0b"}, "http://a.test:1"),
        ({"proxy": "no-proxy"}, {"proxy": "ui-0b"}, ""),
        ({}, {"proxy": "from-a-file"}, None),
        ({"proxy": "ui-0socks"}, {}, None),
        ({"fetch_backend": "extra_browser_far"}, {}, None),
    ],
)
def test_a_proxy_is_carried_over_or_the_watch_is_paused(imported, tmp_path, watch, requests, proxy):
    urls = {"a": "http://a.test:1", "b": "http://b.test:1", "socks": "socks5://ann:hunter2@c.test:1"}
    extra = {"extra_proxies": [{"proxy_name": name, "proxy_url": url} for name, url in urls.items()]}
    store = {"watching": {"w": {"url": "https://site.test/", **watch}}, "settings": {"requests": requests | extra}}
    (found,) = imported(json.dumps(store))
    secrets = Secrets(tmp_path)
    assert secrets.reveal(carried(found, {}, secrets, lambda *_: None).settings.proxy) == (proxy or "")
    assert (found.paused, "own address" in str(found.lost), "hunter2" in str(found.lost)) == (
        proxy is None,
        proxy is None,
        False,
    )


def test_the_global_settings_of_changedetection(tmp_path):
    requests = {"default_ua": {"html_requests": "Plain/1", "html_webdriver": "Browser/1"}}
    files = {"changedetection.json": {"settings": {"requests": requests, "application": {"all_paused": True}}}}
    watches = [{}, {"fetch_backend": "html_webdriver"}, {"headers": {"user-agent": "Own/1"}}]
    files |= {f"{n}/watch.json": {"url": "https://site.test/", **watch} for n, watch in enumerate(watches)}
    files |= {"headers.txt": b"# Ours\nX-Team: a\n", "proxies.json": {"far": {"url": "http://a.test:1"}}}
    found = read(backup(tmp_path / "backup.zip", files))
    assert [one.settings["user_agent"] for one in found] == [["Plain/1"], ["Browser/1"], ["Own/1"]]
    assert {(one.paused, *one.settings["header"], *one.settings["proxy"]) for one in found} == {
        (True, "X-Team: a", "http://a.test:1")
    }


@pytest.mark.parametrize(("given", "rendered", "lost"), [("firefox", True, 1), ("chrome", True, 0), ("no", False, 0)])
def test_a_named_browser_renders_and_a_remark_is_no_complaint(imported, tmp_path, given, rendered, lost):
    (tmp_path / "config.yaml").write_text("job_defaults: {all: {_note: Mine}, browser: {timeout: 9}}")
    (found,) = imported(f"url: https://site.test/\nuse_browser: {given}", "jobs.yaml")
    assert ("javascript" in found.settings, "timeout" in found.settings) == (rendered, rendered)
    assert [given in note for note in found.lost] == [True] * lost


@pytest.mark.parametrize("space", ["\xa0", "\u202f", "\u3000", " \u200e"])
def test_apply_takes_a_title_as_it_was_copied(tmp_path, space):
    text = f'watches:\n  w:\n    url: a.test\n    title: "Prix{space}: thé"\n'
    (entry,) = watch_file.entries(text, Secrets(tmp_path), lambda *_: None)
    assert entry.query.settings.title == "Prix : thé"


@pytest.mark.parametrize("entry", ['<DT><A HREF="https://site.test{}">My page</A>', "https://site.test{}"])
def test_addresses_that_act_are_left_out(imported, entry):
    acting = ["/logout", "/unsubscribe?token=abc", "/konto/abmelden", "/unsubscribe/eyJhbGciOi1J9x/", "/?action=delete"]
    pages = ["/docs/logout", "/how-to-unsubscribe.html", "/delete/accounts-in-2024", "/prices?print=1"]
    found = imported("\n".join(map(entry.format, acting + pages)))
    assert [one.url.removeprefix("https://site.test") for one in found if "may act" in one.refusal] == acting


@pytest.mark.parametrize(
    ("start", "entry", "damage"),
    [
        ("", "https://site.test/{}\n", ""),
        ("name;url\n", "A;https://site.test/{}\n", "A;no address"),
        ("", "---\nurl: https://site.test/{}\n", "\t["),
        ('{"children": [', '{{"url": "https://site.test/{}"}},', "}"),
        ("<DL>", '<DT><A HREF="https://site.test/{}">A</A>', ""),
    ],
    ids=range(5),
)
def test_too_many_entries_are_refused_before_they_are_read(imported, monkeypatch, start, entry, damage):
    monkeypatch.setattr("webdelta.importers.detect.MAX_WATCHES", 10)
    monkeypatch.setattr(
        "webdelta.importers.convert.ImportedWatch.__init__", lambda *_: pytest.fail("an entry was read")
    )
    with pytest.raises(WebdeltaError, match="more than the 10 watches"):
        imported(start + "".join(map(entry.format, range(30))) + damage)

"""Other programs' files as rules, with no database."""

import json
import zipfile

import pytest

from tests.support.deltas import Described
from tests.support.site import Reply
from webdelta import WebdeltaError
from webdelta.moving.carrying import carried
from webdelta.moving.plain_yaml import documents
from webdelta.moving.reading import read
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
    monkeypatch.setattr("webdelta.moving.changedetection.MAX_READ", 10**6)
    with pytest.raises(WebdeltaError, match="more than 1 MB"):
        read(backup(tmp_path / "bomb.zip", {"w/watch.json": b" " * 2 * 10**6}))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", "Name;URL;Folder\r\nCafé;https://site.test/a;Food\r\n".encode("utf-16")),
        ("a.html", '<!DOCTYPE NETSCAPE-Bookmark-file-1><DL><p><DT><H3>Food</H3><DL><p><DT><A HREF="https://site.test/a">Café</A></DL></DL>'),
        ("a.html", '<DL><DT><H3>Food</H3><DD>To eat<DL><DT><A HREF="https://site.test/a">Café</A></DL></DL>'),
        ("Bookmarks", '{"roots": {"bar": {"name": "Food", "children": [{"name": "Café", "url": "https://site.test/a"}]}}}'),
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

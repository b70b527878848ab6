"""Mirrors and archives give what the live site gave, or a clear error."""

import gzip
import json
import subprocess
import zipfile
from io import BytesIO

import brotli
import pytest
from warcio.archiveiterator import ArchiveIterator
from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

from tests.support.site import Reply, page, write_mirror
from webdelta import WebdeltaError
from webdelta.snapshot.import_folder import in_source

SITE = "https://site.test"
HTML = [("Content-Type", "text/html")]


def warc(path, captures, day=1, packed=True):
    """Each capture is (path, body, status, headers); with the status `revisit`, the body is only hashed."""
    with path.open("wb") as file:
        writer = WARCWriter(file, gzip=packed)
        for url, body, status, headers in (
            (*capture, 200, HTML)[:4] if len(capture) == 2 else capture for capture in captures
        ):
            body = body.encode() if isinstance(body, str) else body
            http = StatusAndHeaders(f"{200 if status == 'revisit' else status} X", headers, protocol="HTTP/1.1")
            dated = {"WARC-Date": f"2020-01-{day:02}T00:00:00Z"}
            record = writer.create_warc_record(
                SITE + url, "response", BytesIO(body), len(body), http_headers=http, warc_headers_dict=dated
            )
            if status == "revisit":
                digest = record.rec_headers["WARC-Payload-Digest"]
                record = writer.create_revisit_record(
                    SITE + url, digest, SITE + url, "2020-01-01T00:00:00Z", http, dated
                )
            writer.write_record(record)
    return path


@pytest.fixture
def imports(tracker, name, cypher):
    """Import files, and give {path: title} of the snapshot."""
    tracker.add(name, "site.test")

    def run(*paths, **options):
        tracker.snapshot(name, paths, **options)
        return {
            url.removeprefix(SITE): title for url, title in cypher(f"MATCH (d:{name}_latest) RETURN d.url, d.title")
        }

    return run


@pytest.mark.parametrize(
    "flags", [[], ["--adjust-extension"], ["--adjust-extension", "--convert-links"], ["-E", "-k", "-K"]]
)
def test_a_site_is_the_same_live_mirrored_and_archived(site, watch, tmp_path, flags):
    links = [
        "/docs/",
        "docs/a b.html",
        "/list.php?page=2&q=a",
        "/about",
        "/café.html",
        "/notes.txt",
        "/missing.html",
    ]
    site.pages |= {
        "/": page("Start", links=[*links, "https://elsewhere.test/"]),
        "/notes.txt": Reply("notes", type="text/plain"),
    }
    site.pages |= {
        "/docs/": page("Docs", links=["../", "a%20b.html#top", "/about"]),
        "/docs/a%20b.html": page("A b", links=["./"]),
    }
    site.pages |= {
        "/list.php?page=2&q=a": page("List", links=["#x"]),
        "/about": page("About"),
        "/caf%C3%A9.html": page("Café"),
    }
    command = [
        "wget",
        "--no-config",
        "-q",
        "--mirror",
        "--warc-file",
        "site",
        "-P",
        "mirror",
        *flags,
        f"{site.url}/",
    ]
    subprocess.run(command, cwd=tmp_path, check=False)
    watch.edit()
    watch.run(tmp_path / "site.warc.gz")
    assert len(watch.pages()) == 7
    assert [watch.run(), watch.run(tmp_path / "mirror"), watch.run()] == [{}, {}, {}]


def test_a_converted_mirror_alone_names_its_pages_as_they_were_served(site, watch, tmp_path):
    site.pages |= {
        "/": page("Start", links=["/list.php?page=2", "/d/"]),
        "*": lambda request: page(request.path),
    }
    subprocess.run(["wget", "--no-config", "-q", "-m", "-E", "-k", f"{site.url}/"], cwd=tmp_path, check=True)
    watch.edit()
    watch.run(tmp_path)
    assert watch.pages() == ["/", "/d/", "/list.php?page=2"]


def test_a_root_folder_needs_its_base_url(imports, tmp_path):
    root = (
        write_mirror(tmp_path, {"/": page("Start", links=["d", "a.html?v=1"]), "/d/": page("D"), "/a.html": page("A")})
        / "site.test"
    )
    with pytest.raises(WebdeltaError, match="use --base-url"):
        imports(root)
    assert imports(root, base_url="site.test") == {"/": "Start", "/d/": "D", "/a.html?v=1": "A"}


def test_the_last_capture_wins_and_a_missing_one_is_unknown(imports, tracker, name, tmp_path):
    first = warc(tmp_path / "1.warc.gz", [("/", page("Old", links=["/a"])), ("/a", page("A"))])
    second = warc(tmp_path / "2.warc", [("/", page("New", links=["/a"]))], day=2, packed=False)
    assert imports(second, first) == {"/": "New", "/a": "A"}
    assert imports(second) == {"/": "New", "/a": "A"}
    delta = tracker.diff(name)
    assert (delta.pages, [page.reason for page in delta.unknown], delta.new.taken_at.day) == (
        [],
        ["not in the archive"],
        2,
    )
    with pytest.raises(WebdeltaError, match="dates only go forward"):
        imports(first)


def test_revisit_records_give_the_originals_content(imports, tmp_path):
    one, two = page("One", links=["/copy"]), page("Two")
    original = warc(tmp_path / "1.warc.gz", [("/", one), ("/copy", one, "revisit", HTML)])
    revisit = warc(tmp_path / "3.warc.gz", [("/", one, "revisit", HTML)], day=3)
    with pytest.raises(WebdeltaError, match="original is in no archive"):
        imports(revisit)
    assert imports(original) == {"/": "One", "/copy": "One"}
    assert imports(warc(tmp_path / "2.warc.gz", [("/", two)], day=2)) == {"/": "Two"}
    assert imports(revisit)["/"] == "One"
    assert imports(revisit, original, tmp_path / "2.warc.gz") == {"/": "One", "/copy": "One"}


def test_bodies_are_decoded(imports, tmp_path):
    def body(title):
        return page(title).encode()

    captures = [
        ("/br", brotli.compress(body("br")), 200, [*HTML, ("Content-Encoding", "br")]),
        ("/gz", gzip.compress(body("gz")), 200, [*HTML, ("Content-Encoding", "gzip")]),
        ("/decoded", body("decoded"), 200, [*HTML, ("Content-Encoding", "gzip")]),
        (
            "/chunks",
            b"3\r\n<ti\r\n12\r\ntle>chunks</title>\r\n0\r\n\r\n",
            200,
            [*HTML, ("Transfer-Encoding", "chunked")],
        ),
        ("/whole", body("whole"), 200, [*HTML, ("Transfer-Encoding", "chunked")]),
    ]
    short = ("/short", body("short"), 200, [*HTML, ("Content-Length", "9999")])
    start = ("/", page("Start", links=[capture[0] for capture in (*captures, short)]))
    assert imports(warc(tmp_path / "a.warc.gz", [start, *captures, short])) == {"/": "Start"} | {
        c[0]: c[0][1:] for c in captures
    }


def test_every_record_of_a_wacz_counts(imports, tmp_path):
    with zipfile.ZipFile(tmp_path / "a.wacz", "w") as package:
        package.write(warc(tmp_path / "1.warc.gz", [("/", page("Start", links=["/a"]))]), "archive/1.warc.gz")
        package.write(warc(tmp_path / "2.warc.gz", [("/a", page("A"))]), "archive/2.warc.gz")
        package.writestr("pages/pages.jsonl", json.dumps({"url": f"{SITE}/"}))
    assert imports(tmp_path / "a.wacz") == {"/": "Start", "/a": "A"}


@pytest.mark.parametrize("packed", [True, False])
def test_damage_anywhere_in_a_record_is_an_error_with_its_offset(imports, tracker, name, tmp_path, capsys, packed):
    captures = [("/", page("Start", links=["/a"])), ("/a", page("A", "text " * 50))]
    whole = warc(tmp_path / "whole", captures, packed=packed).read_bytes()
    records = ArchiveIterator(BytesIO(whole))
    _, offset = (records.get_record_offset() for _ in records)
    damaged = [whole[:end] for end in range(offset + 1, len(whole) - 5, 23)]
    damaged += [whole[:place] + b"\xff" * 4 + whole[place + 4 :] for place in (offset, len(whole) - 40)]
    for data in damaged:
        (tmp_path / "bad").write_bytes(data)
        with pytest.raises(WebdeltaError, match=f"damaged at offset {offset}:"):
            imports(tmp_path / "bad")
    assert (tracker.log(name), capsys.readouterr().err) == ([], "")


@pytest.mark.parametrize("data", [b"", b"<html>not an archive", b"PK\x03\x04 cut", b"\x1f\x8b"])
def test_what_is_no_archive_is_refused(imports, tmp_path, data):
    (tmp_path / "x.warc").write_bytes(data)
    with pytest.raises(WebdeltaError, match="offset"):
        imports(tmp_path / "x.warc")


def test_a_change_in_how_files_are_spelt_is_no_change(watch, site, tmp_path, cypher):
    """The first snapshot stands for an earlier release's import, which held `a` twice and took `b` and `c` for gone."""
    start = page("Start", links=["a", "a.html", "b", "b.html", "c"])
    files = {"/": start, "/a.html": page("A"), "/b.html": page("B"), "/c.html": page("C", links=["c.html"])}
    site.pages = files | {"/a": files["/a.html"]}
    watch.start()
    cypher("MATCH (s:Snapshot {watch: $name}) SET s.reading = 3, s.live = false", name=watch.name)
    root = write_mirror(tmp_path, files | {"/a.html": page("A", "New")}) / "site.test"
    past = write_mirror(tmp_path, files, "2020-01-01") / "2020-01-01"
    watch.tracker.backfill(watch.name, past, base_url=site.url)
    assert list(watch.tracker.changes(watch.name)) == []
    assert watch.run(root, base_url=site.url) == {"/a.html": "modified content"}
    assert watch.pages() == ["/", "/a.html", "/b.html", "/c.html"]
    site.pages = files | {"/a.html": page("A", "New"), "/a": page("A", "New"), "/b": page("B"), "/c": files["/c.html"]}
    assert watch.run() == {}


def test_an_archive_in_another_packing_is_refused_and_not_passed_over(tmp_path):
    (tmp_path / "crawl.warc.zst").write_bytes(b"\x28\xb5\x2f\xfd")
    assert [one.path.name for one in in_source(str(tmp_path))] == ["crawl.warc.zst"]

"""Each format is read as its specification says, and one that ends early is refused."""

import gzip
import json
from io import BytesIO

import pytest
from pypdf import PdfWriter

from crawler.parser_pool import _attempt
from crawler.records import Response, Status
from cypher.parser import parse
from tests.crawler.test_formats import pdf
from tests.support.site import Reply, page
from webdelta.watch.policy import QueryPolicy

URL = "http://site.test/doc"
GUIDE = QueryPolicy(parse('a[url] EQUALS "site.test" a<->b'))
ITEMS = "".join(f"<item><title>Item {n}</title><description><![CDATA[a </rss> b]]></description></item>" for n in "12")
RSS = f'<?xml version="1.0"?><rss version="2.0"><channel><title>Feed</title>{ITEMS}</channel></rss>'
ATOM = '<feed xmlns="http://www.w3.org/2005/Atom"><title>Feed</title><entry>{}</entry></feed>'
MAP = '<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9"><url><loc>http://site.test/a</loc></url></urlset>'
JSON = json.dumps({"a": [1.5e30, -2, True, None, 'é😀"\\'], "b": {"c": "]}"}}, indent=1)


def response(body, type):
    return Response(URL, 200, body.encode() if isinstance(body, str) else body, type)


def refusal(body, type):
    answer = _attempt(GUIDE.read, URL, response(body, type))
    return answer.reason if isinstance(answer, Status) else ""


def read(body, type):
    assert not refusal(body, type)
    return GUIDE.page(URL, response(body, type))


def targets(found):
    return [href.removeprefix("http://site.test") for href, _, _ in found.linked]


@pytest.mark.parametrize(
    ("whole", "type"),
    [
        (RSS.removesuffix("</rss>"), "application/rss+xml"),
        (ATOM.format("<title>A</title></entry><entry><title>B</title>"), "application/atom+xml"),
        (MAP, "text/xml"),
        ("<stock><item>1</item></stock>", "application/xml"),
        (JSON, "application/json"),
    ],
    ids=["rss", "atom", "sitemap", "xml", "json"],
)
def test_a_document_cut_anywhere_is_refused(whole, type):
    assert read(whole, type).text
    assert [whole[:end] for end in range(1, len(whole)) if not refusal(whole[:end], type)] == []


def test_a_cut_feed_is_unknown_and_one_stored_earlier_can_be_shown(site, watch, monkeypatch):
    cut = Reply(RSS[: RSS.index("Item 2")], type="text/xml")
    site.pages |= {"/": page("Start", links=["/feed"]), "/feed": cut}
    with monkeypatch.context() as as_released:
        as_released.setattr("crawler.content.page.Page.check_whole", lambda self: None)
        watch.start()
    site.pages["/feed"] = Reply(RSS, type="text/xml")
    assert watch.run() == {"/feed": "modified content"}
    assert "Item 2" in str(watch.delta.page("/feed").edits)
    assert "Item 1" in watch.tracker.page(watch.name, "/feed", 1).text
    assert "removed" not in str(watch.diff(ignore_text="Start"))  # which reads both sides again
    site.pages["/feed"] = cut
    assert (watch.run(), watch.reasons()) == ({"/feed": "unknown"}, {"/feed": "cut-off body"})


@pytest.mark.parametrize(
    "sloppy",
    [
        RSS.replace("Feed", "Q&A &nbsp; \x0b"),
        RSS.replace("Item 1", "Item <br> 1"),
        f"\n\n{RSS}<br><b>Warning</b>: slow <!-- 0.2 s",
        f"Notice: slow\n{RSS}",
        RSS.removesuffix("</rss>"),
        ATOM.format("<title>R&D</title></entry><entry><title>Item 2</title>"),
    ],
)
def test_a_sloppy_feed_that_is_whole_is_read(sloppy):
    assert "Item 2" in read(sloppy, "text/xml").text


@pytest.mark.parametrize("sloppy", ['{"a": 1,}', '{"a": "5" disk"}', '{"a": 1}\n{"a": 2}\n', "[INFO] up", "f({})", ""])
def test_sloppy_json_that_is_whole_is_read(sloppy):
    assert read(sloppy, "application/json").text == " ".join(sloppy.split())


@pytest.mark.parametrize("type", ["application/x-gzip", "text/xml", "text/html", ""])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_sitemap_is_found_after_any_prolog(type, encoding):
    prolog = f'<?xml version="1.0"?>\n<?xml-stylesheet href="a.xsl"?><!--{" licence" * 200}--><!DOCTYPE urlset>'
    assert targets(read(gzip.compress((prolog + MAP).encode(encoding)), type)) == ["/a"]


@pytest.mark.parametrize("document", ["<a>{}</a>", "<rss><channel><item><title>{}</title></item></channel></rss>"])
@pytest.mark.parametrize(
    ("text", "encoding", "declared", "header"),
    [
        ("Цены", "koi8-r", "", "koi8-r"),
        ("Ελλάδα", "iso-8859-7", "utf-8", "iso-8859-7"),
        ("価格表", "shift_jis", "Shift_JIS", ""),
        ("价格", "gbk", "GB2312", ""),
        ("価格表", "utf-16", "UTF-16", ""),
        ("価格表", "utf-16-be", "UTF-16BE", ""),
        ("価格表", "utf-16-le", "UTF-16", ""),
    ],
)
def test_xml_in_any_encoding(document, text, encoding, declared, header):
    body = f'<?xml version="1.0" encoding="{declared}"?>' * bool(declared) + document.format(text)
    assert read(body.encode(encoding), "text/xml" + f"; charset={header}" * bool(header)).text == text


@pytest.mark.parametrize("element", ["title", "summary", "content"])
@pytest.mark.parametrize(
    ("attribute", "written", "shown"),
    [
        ('type="text"', "use &lt;b&gt; &amp;amp;", "use <b> &amp;"),
        ("", "use &lt;b&gt;x&lt;/b&gt;", "use <b>x</b>"),
        ('type="html"', "use &lt;b&gt;x&lt;/b&gt; &amp;amp;", "use x &"),
        ('type="xhtml"', '<div xmlns="http://www.w3.org/1999/xhtml">use <b>x</b></div>', "use x"),
    ],
)
def test_atom_says_what_is_markup(element, attribute, written, shown):
    assert read(ATOM.format(f"<{element} {attribute}>{written}</{element}>"), "text/xml").text == shown


@pytest.mark.parametrize("type", ["application/xhtml+xml", "application/xml", "text/html, application/xhtml+xml"])
def test_xhtml_has_empty_elements(type):
    head = '<head><script src="a.js?x=>"/><style/><title>T</title></head>'
    body = '<body><textarea/><a href="/a"/>one<br/><![CDATA[<two/>]]> <iframe /><a href="/b">three</a></body>'
    found = read(f'<?xml version="1.0"?><html xmlns="http://www.w3.org/1999/xhtml">{head}{body}</html>', type)
    assert (found.title, found.text, targets(found)) == ("T", "one <two/> three", ["/a", "/b"])


def test_links_in_svg():
    links = '<a xlink:href="/a"><text>A</text></a><a xlink:href="/old" href="/b"/><a href="/c" xlink:href="/old"/>'
    assert targets(read(f'<svg><base xlink:href="/x/"/>{links}</svg>', "text/html")) == ["/a", "/b", "/c"]


def encrypted(algorithm, password):
    writer = PdfWriter(clone_from=BytesIO(pdf("Take one", link="http://site.test/a")))
    writer.encrypt(password, "owner", algorithm=algorithm)
    writer.write(file := BytesIO())
    return file.getvalue()


@pytest.mark.parametrize("algorithm", ["AES-128", "AES-256"])
def test_an_encrypted_pdf_is_read_unless_it_needs_a_password(algorithm):
    found = read(encrypted(algorithm, ""), "application/pdf")
    assert (found.title, found.text, targets(found)) == ("Leaflet", "Take one", ["/a"])
    assert refusal(encrypted(algorithm, "secret"), "application/pdf") == "is a PDF that needs a password"


@pytest.mark.parametrize(
    ("entry", "written", "links"),
    [
        (b"/Annots [", b"/Annots [null 9 0 R 7 << /A null >> << /A << /URI null >> >> ", ["/a"]),
        (b"/Annots [", b"/Annots null /Other [", []),
        (b"/Annots [", b"/Annots 9 0 R /Other [", []),
        (b"(Leaflet)", b"null", ["/a"]),
    ],
)
def test_a_pdf_may_hold_null_anywhere(entry, written, links):
    found = read(pdf("Take one", link="http://site.test/a").replace(entry, written), "application/pdf")
    assert (found.text, targets(found)) == ("Take one", links)
    assert found.title in ("Leaflet", "")


def test_xhtml_and_pdf_that_end_early_are_refused():
    assert refusal("<html><body><p>one</p><p>tw", "application/xhtml+xml") == "cut-off body"
    whole = pdf("Take one").rstrip()
    assert [end for end in range(1, len(whole) - len("%%EOF"), 7) if not refusal(whole[:end], "application/pdf")] == []
    assert refusal(whole + b"\n4 0 obj\n<< /Length 44 >>\nstream\nBT", "application/pdf") == "cut-off body"
    assert read(whole + b"\n<!-- 0.2 s -->\0\0", "application/pdf").text == "Take one"


@pytest.mark.parametrize("type", ["application/rss+xml", "application/atom+xml"])
def test_a_web_page_sent_as_a_feed_is_refused(type):
    assert "is a web page" in refusal("<!DOCTYPE html><html><body>One moment</body></html>", type)


@pytest.mark.parametrize(
    ("document", "encoding", "type"),
    [
        ("<a><![CDATA[%s]]></a>", "utf-8", "text/xml"),
        ('<?xml version="1.0" encoding="Shift_JIS"?><a><![CDATA[%s]]></a>', "shift_jis", "text/xml"),
        ('<?xml version="1.0" encoding="iso-8859-5"?><a><![CDATA[%s]]></a>', "iso-8859-5", "text/xml"),
        ('["%s"]', "utf-8", "application/json"),
    ],
)
def test_quoted_html_does_not_choose_the_encoding(document, encoding, type):
    assert "Цены" in read((document % "<meta charset=koi8-r>Цены").encode(encoding), type).text

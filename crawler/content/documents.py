"""Title, text and links of PDFs, plain text, CSV, JSON, XML, feeds and sitemaps."""

import json
import logging
import re
from collections.abc import Sequence
from dataclasses import replace
from io import BytesIO
from typing import Any
from zlib import crc32

from crawler.content import json_text, tables
from crawler.content.extract import Extract, of_lines
from crawler.content.formats import root_name
from crawler.content.html import extract_html
from crawler.content.selectors import is_xpath
from crawler.content.text import BREAK, HEADING, PREFORMATTED, encodable, raw_lines, words
from crawler.content.xml_text import Xml, undeclared
from crawler.errors import FetchError

# pypdf warns of every flaw that it reads past.
logging.getLogger("pypdf").setLevel(logging.CRITICAL)

_CAPTION = 100  # characters on a page of a PDF, such as a stamp on a scan
_FIELD_DEPTH = 20
_PDF_OBJECT = re.compile(rb"\d \d{1,5} obj\b")
_NOT_MARKUP = re.compile(r"(?s)<!\[CDATA\[.*?(?:\]\]>|\Z)|<!--.*?(?:-->|\Z)")


def extract_plain(text: str) -> Extract:
    """A file in which every line is a URL or a comment is a list of links."""
    entries = [line for line in map(str.strip, text.splitlines()) if line and not line.startswith("#")]
    is_list = all(re.fullmatch(r"(?i)https?://\S+", entry) for entry in entries)
    return Extract(text=PREFORMATTED + text, links=[(entry, "", "") for entry in entries] if is_list else [])


def extract_csv(text: str) -> Extract:
    rows = tables.csv_rows(text)
    return of_lines(tables.table_lines(rows)) if rows else extract_plain(text)


def extract_json(text: str, select: Sequence[str] = (), ignore: Sequence[str] = (), any_order: bool = False) -> Extract:
    try:
        value = json.loads(text)
    except ValueError:
        return replace(extract_plain(text), cut_off=json_text.ends_early(text))
    return json_text.extract_json(value, select, ignore, any_order)


def extract_pdf(body: bytes) -> Extract:
    from pypdf import PdfReader  # slow to import

    pdf = PdfReader(BytesIO(body))
    if pdf.is_encrypted and not pdf.decrypt(""):
        raise FetchError("needs_password", "is a PDF that needs a password")
    annotations = [_annotations(page) for page in pdf.pages]
    targets = (_entry(_entry(one, "/A"), "/URI") for of_page in annotations for one in of_page)
    links = [(encodable(target), "", "") for target in targets if isinstance(target, str)]
    texts = [page.extract_text() for page in pdf.pages]
    if any(map(str.strip, texts)):
        parts = zip(pdf.pages, texts, annotations, strict=True)
        texts = ["\n".join([text, _scan(page, text), *map(_said, of_page)]) for page, text, of_page in parts]
    text = PREFORMATTED + "\n".join(texts)
    has_title = isinstance(_entry(_entry(pdf.trailer, "/Info"), "/Title"), str | bytes)
    title = pdf.metadata.title if has_title and pdf.metadata else None
    # A PDF that was updated, or made to load quickly, has earlier ends. pypdf falls back to those.
    cut_off = bool(_PDF_OBJECT.search(body, max(0, body.rfind(b"%%EOF"))))
    return Extract(words(encodable(str(title or ""))), encodable(text), links, cut_off=cut_off)


def _annotations(page: Any) -> list[Any]:
    listed = _entry(page, "/Annots")
    return [annotation.get_object() for annotation in listed] if isinstance(listed, list) else []


def _said(annotation: object) -> str:
    """A line for a form's field with its value, or for a note, a stamp or a mark on the text."""
    kind = _pdf_text(_entry(annotation, "/Subtype"))
    if kind in ("", "Link", "Popup"):
        return ""
    if kind != "Widget":
        stamp = _pdf_text(_entry(annotation, "/Name")) if kind == "Stamp" else ""
        return f"[{kind}] {_pdf_text(_entry(annotation, '/Contents')) or stamp}"
    # A field's widgets inherit its name and value.
    fields = [annotation]
    while len(fields) < _FIELD_DEPTH and (parent := _entry(fields[-1], "/Parent")):
        fields.append(parent)
    name = ".".join(filter(None, (_pdf_text(_entry(field, "/T")) for field in reversed(fields))))
    value = next(filter(None, (_pdf_text(_entry(field, "/V")) for field in fields)), "")
    return f"[{name}] {value}"


def _pdf_text(value: Any) -> str:
    """A string, a name, a stream of text, a list of choices, or a signature."""
    from pypdf.generic import NameObject, StreamObject, create_string_object

    if isinstance(value, StreamObject):
        value = create_string_object(value.get_data())
    if isinstance(value, NameObject):
        return value.removeprefix("/")
    if isinstance(value, list):
        return ", ".join(_pdf_text(one.get_object()) for one in value if not isinstance(one, list))
    if isinstance(value, dict):
        return f"signed {_pdf_text(_entry(value, '/Name'))}"
    return str(value) if isinstance(value, str | bytes | int | float) else ""


def _scan(page: Any, text: str) -> str:
    """A line that stands for the pictures of a page that has next to no text."""
    drawn = _entry(_entry(page, "/Resources"), "/XObject")
    if len(text.strip()) > _CAPTION or not isinstance(drawn, dict):
        return ""
    from pypdf.generic import StreamObject

    # As they are stored: decoding a scan takes long, and some kinds need another program.
    streams = (one for name in drawn if isinstance(one := drawn[name], StreamObject))
    return " ".join(f"[picture {crc32(StreamObject.get_data(stream)):08x}]" for stream in streams)


def _entry(dictionary: object, key: str) -> object:
    """Any object of a PDF may be null, or a reference to one that is missing."""
    return dictionary[key] if isinstance(dictionary, dict) and key in dictionary else None


def extract_xml(
    markup: str, select: Sequence[str] = (), ignore: Sequence[str] = (), any_order: bool = False
) -> Extract:
    select, ignore = ([one for one in rules if is_xpath(one)] for rules in (select, ignore))
    whole = _extract_xml(undeclared(markup), any_order)
    if (select or ignore) and not whole.cut_off:
        xml = Xml(markup)
        found = {one: xml.find(one) for one in (*select, *ignore)}
        whole.matched = tuple(one for one in found if found[one])
        xml.remove([match for one in ignore for match in found[one]])
        if select:
            whole.region = of_lines(xml.lines([match for one in select for match in found[one]], any_order), True)
            whole.region.title = whole.title
        else:
            whole.region = _extract_xml(xml.markup(), any_order)
    return whole


def _extract_xml(markup: str, any_order: bool) -> Extract:
    # A sloppy feed may have a script's warning before its root.
    first = re.search(r"<(?:\w+:)?(rss|feed|RDF)[\s>]", markup[:20_000]) if not root_name(markup) else None
    name = first[1].lower() if first else root_name(markup)
    if name in ("rss", "feed", "rdf"):
        return _extract_feed(markup, name)
    xml = Xml(markup)
    if name not in ("urlset", "sitemapindex"):
        return of_lines(xml.lines(any_order=any_order), ordered=True)
    # A sitemap's dates and order change with every build, so only its URLs count.
    entries = sorted({(loc.text or "").strip() for loc in xml.root.iterfind("*/{*}loc")})
    return Extract(text=BREAK.join(entries), links=[(entry, "", "") for entry in entries])


def _extract_feed(markup: str, root: str) -> Extract:
    """Dates are left out: many feeds stamp the time of the request."""
    import feedparser  # slow to import

    feed = feedparser.parse(BytesIO(markup.encode()), sanitize_html=False, resolve_relative_uris=False)
    # feedparser reads past any flaw, a missing end too.
    end = rf"(?i)</(?:[\w.-]+:)?(?:{'rss|channel' if root == 'rss' else root})\s*>"
    cut_off = bool(feed.bozo) and not re.search(end, _NOT_MARKUP.sub("", markup))
    if feed.bozo and not feed.entries and not cut_off:
        raise ValueError(feed.bozo_exception)
    links, entries = [], []
    blocks = [_shown(feed.feed.get("subtitle_detail"))]
    line = len(raw_lines(blocks[0]))
    for entry in feed.entries:
        title = words(_shown(entry.get("title_detail")))
        parts = [entry.get("summary_detail"), *entry.get("content", [])]
        blocks.append(BREAK.join([HEADING + title, *dict.fromkeys(map(_shown, parts))]))
        entries.append((encodable(entry.get("link", "")), encodable(entry.get("id", "")), line))
        line += len(raw_lines(blocks[-1]))
        if entry.get("link"):
            links.append((encodable(entry.link), title, ""))
    title = words(_shown(feed.feed.get("title_detail")))
    return Extract(title, BREAK.join(blocks), links, cut_off=cut_off, entries=entries)


def _shown(part: Any) -> str:
    """A part of a feed says whether it is HTML, or text in which `<b>` is three characters."""
    text = encodable(part.get("value", "")) if part else ""
    return extract_html(text).text if text and "html" in part.get("type", "") else text

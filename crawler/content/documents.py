"""Title, text and links of PDFs, plain text, JSON, feeds and sitemaps."""

import json
import logging
import re
from dataclasses import replace
from io import BytesIO
from typing import Any

from defusedxml.ElementTree import fromstring

from crawler.content.formats import root_name
from crawler.content.html import Extract, extract_html
from crawler.content.text import BREAK, HEADING, PREFORMATTED, words
from crawler.errors import UncheckedError

# pypdf warns of every flaw that it reads past.
logging.getLogger("pypdf").setLevel(logging.CRITICAL)

_JSON_START = re.compile(r"\s*(?=[{\[])")
_UNFINISHED_TOKEN = re.compile(r'(?s)(?:"(?:[^"\\]|\\.)*+\\?|[\\\w.+-]*+)\s*')
_PDF_OBJECT = re.compile(rb"\d \d{1,5} obj\b")
_DECLARATION = re.compile(r"\A\s*(?:<\?xml\s[^>]*>)?")
_NOT_MARKUP = re.compile(r"(?s)<!\[CDATA\[.*?(?:\]\]>|\Z)|<!--.*?(?:-->|\Z)")


def extract_plain(text: str) -> Extract:
    """A file in which every line is a URL or a comment is a list of links."""
    entries = [line for line in map(str.strip, text.splitlines()) if line and not line.startswith("#")]
    is_list = all(re.fullmatch(r"(?i)https?://\S+", entry) for entry in entries)
    return Extract(text=PREFORMATTED + text, links=[(entry, "", "") for entry in entries] if is_list else [])


def extract_json(text: str) -> Extract:
    try:
        value = json.loads(text)
    except ValueError:
        return replace(extract_plain(text), cut_off=_json_ends_early(text))
    return Extract(text=PREFORMATTED + _encodable(json.dumps(value, sort_keys=True, indent=0, ensure_ascii=False)))


def _json_ends_early(text: str) -> bool:
    """Whether nothing is wrong with it but its end. It may be several values, one to a line."""
    decoder, place = json.JSONDecoder(strict=False, parse_int=str), 0
    try:
        while start := _JSON_START.match(text, place):
            place = decoder.raw_decode(text, start.end())[1]
    except json.JSONDecodeError as error:
        return bool(_UNFINISHED_TOKEN.fullmatch(text, error.pos))
    return False


def extract_pdf(body: bytes) -> Extract:
    from pypdf import PdfReader  # slow to import

    pdf = PdfReader(BytesIO(body))
    if pdf.is_encrypted and not pdf.decrypt(""):
        raise UncheckedError("is a PDF that needs a password")
    links = []
    for page in pdf.pages:
        annotations = _entry(page, "/Annots")
        for annotation in annotations if isinstance(annotations, list) else []:
            target = _entry(_entry(annotation.get_object(), "/A"), "/URI")
            if isinstance(target, str):
                links.append((_encodable(target), "", ""))
    text = PREFORMATTED + "\n".join(page.extract_text() for page in pdf.pages)
    has_title = isinstance(_entry(_entry(pdf.trailer, "/Info"), "/Title"), str | bytes)
    title = pdf.metadata.title if has_title and pdf.metadata else None
    # A PDF that was updated, or made to load quickly, has earlier ends. pypdf falls back to those.
    cut_off = bool(_PDF_OBJECT.search(body, max(0, body.rfind(b"%%EOF"))))
    return Extract(words(_encodable(str(title or ""))), _encodable(text), links, cut_off=cut_off)


def _entry(dictionary: object, key: str) -> object:
    """Any object of a PDF may be null, or a reference to one that is missing."""
    return dictionary[key] if isinstance(dictionary, dict) and key in dictionary else None


def extract_xml(markup: str) -> Extract:
    # The text is decoded already, so the encoding that it declares no longer holds.
    markup = _DECLARATION.sub("", markup)
    # A sloppy feed may have a script's warning before its root.
    first = re.search(r"<(?:\w+:)?(rss|feed|RDF)[\s>]", markup[:20_000]) if not root_name(markup) else None
    name = first[1].lower() if first else root_name(markup)
    if name in ("rss", "feed", "rdf"):
        return _extract_feed(markup, name)
    root = fromstring(markup)
    if not root.tag.endswith(("urlset", "sitemapindex")):
        return Extract(text=BREAK.join(root.itertext()))
    # A sitemap's dates and order change with every build, so only its URLs count.
    entries = sorted({(loc.text or "").strip() for loc in root.iterfind("*/{*}loc")})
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
    links = []
    blocks = [_shown(feed.feed.get("subtitle_detail"))]
    for entry in feed.entries:
        title = words(_shown(entry.get("title_detail")))
        parts = [entry.get("summary_detail"), *entry.get("content", [])]
        blocks += [HEADING + title, *dict.fromkeys(map(_shown, parts))]
        if entry.get("link"):
            links.append((_encodable(entry.link), title, ""))
    return Extract(words(_shown(feed.feed.get("title_detail"))), BREAK.join(blocks), links, cut_off=cut_off)


def _shown(part: Any) -> str:
    """A part of a feed says whether it is HTML, or text in which `<b>` is three characters."""
    text = _encodable(part.get("value", "")) if part else ""
    return extract_html(text).text if text and "html" in part.get("type", "") else text


def _encodable(text: str) -> str:
    """These formats can spell half of a surrogate pair, which no store takes."""
    return text.encode(errors="replace").decode()

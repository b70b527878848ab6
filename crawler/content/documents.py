"""Title, text and links of PDFs, plain text, JSON, feeds and sitemaps."""

import json
import logging
import re
from io import BytesIO

from defusedxml.ElementTree import fromstring

from crawler.content.html import Extract, extract_html
from crawler.content.text import BREAK, HEADING, PREFORMATTED, words

# pypdf warns of every flaw that it reads past.
logging.getLogger("pypdf").setLevel(logging.CRITICAL)


def extract_plain(text: str) -> Extract:
    """A file in which every line is a URL or a comment is a list of links."""
    entries = [line for line in map(str.strip, text.splitlines()) if line and not line.startswith("#")]
    is_list = all(re.fullmatch(r"(?i)https?://\S+", entry) for entry in entries)
    return Extract(text=PREFORMATTED + text, links=[(entry, "", "") for entry in entries] if is_list else [])


def extract_json(text: str) -> Extract:
    try:
        value = json.loads(text)
    except ValueError:
        return extract_plain(text)
    return Extract(text=PREFORMATTED + _encodable(json.dumps(value, sort_keys=True, indent=0, ensure_ascii=False)))


def extract_pdf(body: bytes) -> Extract:
    from pypdf import PdfReader  # slow to import

    pdf = PdfReader(BytesIO(body))
    links = []
    for page in pdf.pages:
        for annotation in page.annotations or []:
            action = annotation.get_object().get("/A")
            if action and isinstance(target := action.get_object().get("/URI"), str):
                links.append((_encodable(target), "", ""))
    text = PREFORMATTED + "\n".join(page.extract_text() for page in pdf.pages)
    title = pdf.metadata.title if pdf.metadata else None
    return Extract(words(_encodable(str(title or ""))), _encodable(text), links)


def extract_xml(body: bytes) -> Extract:
    first_element = re.search(rb"<(?:\w+:)?([A-Za-z][\w.-]*)[\s/>]", re.sub(rb"(?s)<!--.*?-->", b"", body[:20_000]))
    if first_element and first_element[1] in (b"rss", b"feed", b"RDF"):
        return _extract_feed(body)
    root = fromstring(body.lstrip())
    if not root.tag.endswith(("urlset", "sitemapindex")):
        return Extract(text=BREAK.join(root.itertext()))
    # A sitemap's dates and order change with every build, so only its URLs count.
    entries = sorted({(loc.text or "").strip() for loc in root.iterfind("*/{*}loc")})
    return Extract(text=BREAK.join(entries), links=[(entry, "", "") for entry in entries])


def _extract_feed(body: bytes) -> Extract:
    """Dates are left out: many feeds stamp the time of the request."""
    import feedparser  # slow to import

    feed = feedparser.parse(BytesIO(body), sanitize_html=False, resolve_relative_uris=False)
    if feed.bozo and not feed.entries:
        raise ValueError(feed.bozo_exception)
    links = []
    blocks = [feed.feed.get("subtitle", "")]
    for entry in feed.entries:
        title = words(_encodable(entry.get("title", "")))
        parts = dict.fromkeys([entry.get("summary", ""), *(part.value for part in entry.get("content", []))])
        blocks += [HEADING + title, *(extract_html(_encodable(part)).text for part in parts)]
        if entry.get("link"):
            links.append((_encodable(entry.link), title, ""))
    return Extract(words(_encodable(feed.feed.get("title", ""))), _encodable(BREAK.join(blocks)), links)


def _encodable(text: str) -> str:
    """These formats can spell half of a surrogate pair, which no store takes."""
    return text.encode(errors="replace").decode()

"""Tell formats apart, and say which of them are not pages."""

import codecs
import mimetypes
import re
import string

OFFICE_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"{\\rtf")
TABLES = ("text/csv", "text/tab-separated-values", "application/csv", "text/x-csv")

_PACKAGES = {
    ".docx": "application/vnd.openxmlformats-officedocument.wordprocessingml.document",
    ".xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    ".pptx": "application/vnd.openxmlformats-officedocument.presentationml.presentation",
    ".odt": "application/vnd.oasis.opendocument.text",
    ".ods": "application/vnd.oasis.opendocument.spreadsheet",
    ".odp": "application/vnd.oasis.opendocument.presentation",
    ".epub": "application/epub+zip",
}
PACKAGE_ENDINGS = {name: ending for ending, name in _PACKAGES.items()}
# Sites also give these names to HTML and to text, which those programs open.
_OLD_OFFICE = ("application/msword", "application/vnd.ms-excel")
_TYPES = mimetypes.MimeTypes().types_map[True] | _PACKAGES
_TYPES |= {
    ".webp": "image/webp",
    ".ogg": "audio/ogg",
    ".flac": "audio/flac",
    ".m4a": "audio/mp4",
    ".mkv": "video/x-matroska",
    ".woff": "font/woff",
    ".woff2": "font/woff2",
    ".ttf": "font/ttf",
    ".md": "text/markdown",
    ".xhtml": "application/xhtml+xml",
    ".gz": "application/gzip",
    ".tgz": "application/gzip",
    ".bz2": "application/x-bzip2",
    ".xz": "application/x-xz",
    ".zst": "application/zstd",
    ".7z": "application/x-7z-compressed",
    ".rar": "application/vnd.rar",
    ".jar": "application/java-archive",
}
_PACKED_ENDINGS = (".zip", ".tar", ".gz", ".tgz", ".bz2", ".xz", ".zst", ".7z", ".rar", ".jar")
_PACKED = {_TYPES[ending] for ending in _PACKED_ENDINGS} | {
    "application/x-zip-compressed",
    "application/x-gzip",
}
_INSTALLERS = (".exe", ".msi", ".dmg", ".iso", ".deb", ".rpm", ".apk", ".whl", ".pkg")
_UNTOLD = ("", "application/octet-stream", "binary/octet-stream", "application/unknown")
_TEXT = re.compile(r"[^\x00-\x08\x0e-\x1a]*\Z")
# After any declaration, style sheets, comments and document type.
_ROOT = re.compile(r"(?is)(?:\s+|<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^>\[]*(?:\[.*?\]\s*)?>)*+<(?:[\w.-]+:)?([\w.-]+)[\s/>]")
_LISTS = ("rss", "feed", "rdf", "urlset", "sitemapindex")
_SIGNATURES = [
    (re.compile("%PDF-"), "application/pdf"),
    (re.compile("<"), "text/html"),
    (re.compile(r"[{\[]"), "application/json"),
    (_TEXT, "text/plain"),
]
_LISTED_VALUE = re.compile(r'(?:[^",]|"(?:[^"\\]|\\.)*+"?)++')
_ESSENCE = re.compile(r"[\w!#$%&'*+.^`|~-]+/[\w!#$%&'*+.^`|~-]+")
_CHARSET = re.compile(r"(?i);\s*charset=[^;]+")


def one_type(content_type: str) -> str:
    """Of a Content-Type that was sent more than once, as the Fetch standard says.

    The last valid one counts. If it names no charset, it keeps that of the same type before it.
    """
    if "," not in content_type:
        return content_type
    chosen = essence = charset = ""
    for value in map(str.strip, _LISTED_VALUE.findall(content_type)):
        name = value.partition(";")[0].strip().lower()
        if name == "*/*" or not _ESSENCE.fullmatch(name):
            continue
        own = _CHARSET.search(value)
        if name != essence:
            essence, charset = name, own[0] if own else ""
        chosen = value if own else value + charset
    return chosen


def format_by_name(url: str) -> str:
    """The format that a URL's file name suggests, or nothing."""
    name = url.partition("?")[0].rpartition("/")[2].lower()
    ending = name[name.rfind(".") :] if "." in name else ""
    if name.endswith((".xml.gz", ".txt.gz")) or (name.startswith("sitemap") and ending == ".gz"):
        return ""
    return "application/x-installer" if ending in _INSTALLERS else _TYPES.get(ending, "")


def declared_format(url: str, content_type: str) -> str:
    """The format that the server gives. Gzip counts only where the name says so: a sitemap may be inside."""
    declared = one_type(content_type).partition(";")[0].strip().lower()
    if declared.endswith("gzip") or (declared in _PACKED and format_by_name(url) in PACKAGE_ENDINGS):
        return format_by_name(url)
    return "" if declared in _UNTOLD else declared


def actual_format(url: str, declared: str, body: bytes) -> str:
    sniffed, named = sniffed_format(body), format_by_name(url)
    if body.startswith(OFFICE_SIGNATURES):
        return declared or named or "application/octet-stream"
    if named in TABLES and declared in ("", "text/plain", *_OLD_OFFICE) and sniffed != "text/html":
        return named
    if declared in _OLD_OFFICE and sniffed != "application/octet-stream":
        return TABLES[0] if sniffed == "text/plain" else sniffed
    # Feeds and PDFs are often served as text or HTML.
    mislabelled = sniffed in ("application/pdf", "text/xml") and declared in ("text/html", "text/plain")
    return sniffed if mislabelled or not declared else declared


def sniffed_format(body: bytes) -> str:
    head = _head(body)
    if root_name(head) in _LISTS:
        return "text/xml"
    head = head[:1024].lstrip(string.whitespace)
    return next((name for signature, name in _SIGNATURES if signature.match(head)), "application/octet-stream")


def is_readable(body: bytes) -> bool:
    """Whether it is text or a PDF, as a packed body is not."""
    return body.startswith(b"%PDF-") or bool(_TEXT.match(_head(body)[:1024]))


def is_xhtml(format: str, markup: str) -> bool:
    """Of a format of XML. A web page in a feed's place is not the feed."""
    in_namespace = format.endswith("/xml") and "http://www.w3.org/1999/xhtml" in markup[:20_000]
    return (format == "application/xhtml+xml" or in_namespace) and root_name(markup) == "html"


def root_name(markup: str) -> str:
    """Of the first element, in lower case and without its prefix."""
    found = _ROOT.match(markup)
    return found[1].lower() if found else ""


def _head(body: bytes) -> str:
    """Good enough to find ASCII in."""
    if body.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return body[:20_000].decode("utf-16", "replace")
    return body[:20_000].removeprefix(codecs.BOM_UTF8).decode("latin-1")


def is_media(format: str) -> bool:
    """Images, sound, video, fonts and packed files."""
    media = format.startswith(("image/", "audio/", "video/", "font/"))
    return media or format in _PACKED or format == "application/x-installer"


def spellings(format: str) -> list[str]:
    """`application/pdf` is also `pdf`, and `image/jpeg` is also `jpg`."""
    return [format, format.partition("/")[2], *(end[1:] for end, name in _TYPES.items() if name == format)]

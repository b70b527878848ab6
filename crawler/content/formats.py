"""Tell formats apart, and say which of them are not pages."""

import mimetypes
import re

_TYPES = mimetypes.MimeTypes().types_map[True] | {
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
_SIGNATURES = [
    (re.compile(rb"%PDF-"), "application/pdf"),
    (
        re.compile(rb"(?is)(<\?xml[^>]*>\s*)?(<!--.*?-->\s*)*+<(rss|feed|urlset|sitemapindex|rdf:RDF)[\s>]"),
        "text/xml",
    ),
    (re.compile(rb"<"), "text/html"),
    (re.compile(rb"[{\[]"), "application/json"),
    (re.compile(rb"[^\x00-\x08\x0e-\x1a]*\Z"), "text/plain"),
]


def format_by_name(url: str) -> str:
    """The format that a URL's file name suggests, or nothing."""
    name = url.partition("?")[0].rpartition("/")[2].lower()
    ending = name[name.rfind(".") :] if "." in name else ""
    if name.endswith((".xml.gz", ".txt.gz")) or (name.startswith("sitemap") and ending == ".gz"):
        return ""
    return "application/x-installer" if ending in _INSTALLERS else _TYPES.get(ending, "")


def declared_format(url: str, content_type: str) -> str:
    """The format that the server gives. Gzip counts only where the name says so: a sitemap may be inside."""
    declared = content_type.partition(";")[0].strip().lower()
    if declared.endswith("gzip"):
        return format_by_name(url)
    return "" if declared in _UNTOLD else declared


def sniffed_format(body: bytes) -> str:
    head = body[:1024].removeprefix(b"\xef\xbb\xbf").lstrip()
    return next((name for signature, name in _SIGNATURES if signature.match(head)), "application/octet-stream")


def is_media(format: str) -> bool:
    """Images, sound, video, fonts and packed files."""
    media = format.startswith(("image/", "audio/", "video/", "font/"))
    return media or format in _PACKED or format == "application/x-installer"


def spellings(format: str) -> list[str]:
    """`application/pdf` is also `pdf`, and `image/jpeg` is also `jpg`."""
    return [format, format.partition("/")[2], *(end[1:] for end, name in _TYPES.items() if name == format)]

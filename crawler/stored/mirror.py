"""A folder as a source: one subfolder per host as `wget --mirror` writes it, or one site's root."""

import os
import posixpath
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from email.utils import formatdate
from functools import cached_property
from html import escape, unescape
from pathlib import Path
from urllib.parse import quote, unquote

from crawler.content.formats import format_by_name
from crawler.errors import CrawlError, UncheckedError
from crawler.records import Response
from crawler.urls import Urls, host_of, is_web, page_url, path_of

_HREF = re.compile(rb"""(?i)(\s(?:href|src)\s*=\s*["'])([^"'#]+)""")
# --adjust-extension adds .html to these.
_ADJUSTED = re.compile(r"(?i)(\?.*|\.(?:php|aspx?|jsp|cgi|cfm|pl|do))\.html$")


class Mirror:
    workers = 2

    def __init__(
        self, folders: list[Path], base_url: str | None, urls: Urls, known: Collection[str], max_size: int
    ) -> None:
        """`known` are the watch's start URLs and pages. They settle what file names leave open."""
        self._urls = urls
        self._base = base_url
        self._max_size = max_size
        self._known = {_key(url) for url in known}
        self._schemes = {host_of(url): url.partition(":")[0] for url in known}
        self._files: dict[str, Path] = {}
        self._hosts = set(self._schemes)
        if base_url:
            self._schemes[host_of(base_url)] = base_url.partition(":")[0]
        for folder in folders:
            for root, prefix in [(folder, _key(base_url))] if base_url else _host_folders(folder):
                self._hosts.add(prefix.partition("/")[0])
                self._index(root, prefix)

    def scheme(self, address: str) -> str:
        return self._schemes.get(address.partition("/")[0], "https")

    def covers(self, url: str) -> bool:
        if self._base:
            return is_web(url) and f"{_key(url)}/".startswith(_key(self._base))
        return is_web(url) and host_of(url) in self._hosts

    def get(self, url: str, validators: Response | None) -> Response:
        scheme, _, rest = url.partition(":")
        if (own := self._schemes.get(host_of(url), scheme)) != scheme:
            # A folder serves both schemes, and a live site would send one to the other.
            return Response(url, 301, redirect=f"{own}:{rest}")
        key = _key(self._urls.canonical(url))
        names = [key]
        # --adjust-extension, and hosts with pretty URLs, keep /about in about.html. Nothing links to that name then.
        if (
            key not in self._files
            and f"{key}.html" in self._files
            and (key in self._known or f"{key}.html" not in self._linked)
        ):
            names.append(f"{key}.html")
        if self._base:
            names.append(key.partition("?")[0])  # a file server pays no heed to a query
        path = next((self._files[name] for name in names if name in self._files), None)
        if path is None:
            is_folder = f"{key}/" in self._files
            return Response(url, 301, redirect=f"{url}/") if is_folder else Response(url, 404)
        return self._read(url, path)

    @cached_property
    def _linked(self) -> set[str]:
        """The keys that some page links to."""
        linked = set()
        for key, path in self._files.items():
            with suppress(OSError), path.open("rb") as file:
                hrefs = set(_HREF.findall(file.read(self._max_size))) if path.suffix == ".html" else set()
                targets = (
                    self._urls.resolve(f"http://{_quoted(key)}", href.decode(errors="replace")) for _, href in hrefs
                )
                linked |= {_key(target) for target in targets if target}
        return linked

    def _read(self, url: str, path: Path) -> Response:
        format = "text/html" if path.suffix == ".html" else format_by_name(url)
        # With --backup-converted, wget keeps the page as it was served.
        originals = [] if self._base else [path.with_name(f"{path.name}.orig"), path.with_suffix(".orig")]
        original = next((p for p in originals if format == "text/html" and p.is_file() and not p.is_symlink()), None)
        try:
            with (original or path).open("rb") as file:
                body = file.read(self._max_size + 1)
                modified = formatdate(os.fstat(file.fileno()).st_mtime, usegmt=True)
        except OSError as error:
            raise UncheckedError(f"its file cannot be read: {error.strerror}") from None
        if len(body) > self._max_size:
            raise UncheckedError(f"larger than max_size ({self._max_size:,} bytes)")
        if format == "text/html" and not self._base and not original:
            body = _HREF.sub(lambda found: found[1] + self._unconverted(url, found[2]), body)
        # A file's time is no validator that a server gave, so it is never sent to one.
        return Response(url, 200, body, format, modified, settled=False)

    def _unconverted(self, url: str, href: bytes) -> bytes:
        """Undo --convert-links, which points a link at the file that its page was saved in."""
        if href.startswith(b"/") or b"//" in href or b"?" in href:
            return href
        host, folder = host_of(url), posixpath.dirname(unquote(path_of(url)))
        name = unquote(unescape(href.decode(errors="replace")))
        target = posixpath.normpath(f"{host}{folder}/{name}")
        target_host, _, path = _host_name(target).partition("/")
        if target_host not in self._hosts:
            return href
        served = _ADJUSTED.sub(r"\1", path)
        if f"{target_host}/{path}" not in self._known and f"{target_host}/{path[:-5]}" in self._known:
            served = path.removesuffix(".html")
        if served == path and target_host == host and "?" not in path:
            return href
        scheme = self._schemes.get(target_host, url.partition(":")[0])
        return escape(f"{scheme}://{target_host}/{_quoted(served)}").encode()

    def _index(self, root: Path, prefix: str) -> None:
        """Only files found here are ever opened, so neither `..` nor a symbolic link leads anywhere."""
        for name, path in _regular_files(root, ""):
            for served in dict.fromkeys([name, _ADJUSTED.sub(r"\1", name)]):
                if "?" in served:
                    served = unquote(self._urls.canonical(f"http://_/{_quoted(served)}")[len("http://_/") :])
                key = page_url(f"//{prefix}{unquote(served) if '%2F' in served else served}")[2:]
                if key not in self._files or served == name:
                    self._files[key] = path


def _key(url: str) -> str:
    return unquote(url.partition("://")[2], errors="surrogateescape")


def _quoted(name: str) -> str:
    return quote(name, safe="/?&=:@!$'()*+,;[]%" if "?" in name else "/:@!$&'()*+,;=[]", errors="surrogateescape")


def _host_name(path: str) -> str:
    """wget on Windows writes `host+8080`."""
    return re.sub(r"^([^/]+)\+(\d+)(?=/|$)", r"\1:\2", path)


def _host_folders(folder: Path) -> list[tuple[Path, str]]:
    return [
        (Path(e.path), f"{_host_name(e.name).lower()}/") for e in _entries(folder) if e.is_dir(follow_symlinks=False)
    ]


def _regular_files(folder: Path, prefix: str) -> Iterator[tuple[str, Path]]:
    for entry in _entries(folder):
        if entry.is_dir(follow_symlinks=False):
            yield from _regular_files(Path(entry.path), f"{prefix}{entry.name}/")
        elif entry.is_file(follow_symlinks=False):
            yield prefix + entry.name, Path(entry.path)


def _entries(folder: Path) -> list[os.DirEntry[str]]:
    try:
        return sorted(os.scandir(folder), key=lambda entry: entry.name)
    except OSError as error:
        raise CrawlError(f"Cannot read the folder {folder}: {error.strerror}.") from None

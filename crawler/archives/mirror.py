"""A folder as a source: one subfolder per host as `wget --mirror` writes it, or one site's root."""

import posixpath
import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from email.utils import formatdate
from functools import cached_property
from html import escape, unescape
from itertools import accumulate
from pathlib import Path
from urllib.parse import quote, unquote

from crawler.archives.files import File, Tree, Unfollowed, folder_tree
from crawler.content.formats import format_by_name
from crawler.errors import FetchError, TooLargeError
from crawler.records import Response
from crawler.urls import Urls, host_of, is_web, page_url, path_of

_OPTIONAL_END = re.compile(r"(?:(?<=/)index)?(?:\.html?)?$")

_HREF = re.compile(rb"""(?i)(\s(?:href|src)\s*=\s*["'])([^"'#]+)""")
_ANY_HREF = re.compile(rb"""(?i)\s(?:href|src)\s*=\s*(?:"([^"#]+)|'([^'#]+)|([^\s"'#>]+))""")
# --adjust-extension adds .html to these.
_ADJUSTED = re.compile(r"(?i)(\?.*|\.(?:php|aspx?|jsp|cgi|cfm|pl|do))\.html$")


class Mirror:
    """Files that answer as a static host would. One file is one page, and its other addresses redirect to that."""

    workers = 2

    def __init__(
        self, folders: Sequence[Path | Tree], base_url: str | None, urls: Urls, known: Collection[str], max_size: int
    ) -> None:
        """`known` are the watch's start URLs and pages. They settle what file names leave open."""
        self._urls = urls
        self._base = base_url
        self._max_size = max_size
        self._known = {_key(url) for url in known}
        self._known_paths = {_path_key(url) for url in known}
        self._schemes = {host_of(url): url.partition(":")[0] for url in known}
        self._files: dict[str, File] = {}
        self._html: dict[str, File] = {}  # those whose name on disk says so
        self._originals: dict[str, File] = {}  # with --backup-converted, wget keeps each page as it was served
        self._pages: dict[str, str] = {}  # by a file's own key, the one that is its page
        self._hosts = set(self._schemes)
        if base_url:
            self._schemes[host_of(base_url)] = base_url.partition(":")[0]
            self._hosts.add(host_of(base_url))
        for folder in folders:
            self._index(folder_tree(folder) if isinstance(folder, Path) else folder)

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
        page = self._urls.canonical(url)
        whole = _key(page)
        key = _path_key(page) if self._base and whole not in self._files else whole  # a file server ignores a query
        name = self._file_for(key)
        spelling = name and self._page_of(name, key)
        if (spelling == key and key in (name, whole)) or (name and "?" in key):
            return self._read(url, name)
        if spelling != key and self._file_for(f"{key}/"):
            spelling = f"{key}/"
        if spelling:
            return Response(url, 301, redirect=f"{scheme}://{host_of(url)}/{_quoted(spelling.partition('/')[2])}")
        for folder in accumulate(key.split("/"), lambda above, step: f"{above}/{step}"):
            if isinstance(self._files.get(folder), Unfollowed):
                return self._read(url, folder)
        return Response(url, 404)

    def _file_for(self, key: str) -> str:
        return next((name for name in file_names(key) if name in self._files), "")

    def _page_of(self, name: str, asked: str) -> str:
        """The spelling that the watch knows. For a new page it is the file's name, less a `.html` that no link has."""
        short = shortest(name)
        if short == name or name in self._known_paths or self._file_for(short) != name:
            return name
        if short in self._known_paths:
            return short
        if name not in self._pages:
            is_linked = asked == name or name.endswith(".htm") or name in self._linked
            self._pages.setdefault(name, name if is_linked else short)  # another thread may have been first
        return self._pages[name]

    @cached_property
    def _linked(self) -> set[str]:
        """The keys that some page links to."""
        linked = set()
        for key, file in self._html.items():
            with suppress(FetchError):  # the crawl tells of it, if it comes to that page
                hrefs = {b"".join(found) for found in _ANY_HREF.findall(file.read(self._max_size)[0])}
                source = f"http://{_quoted(key)}"
                targets = (self._urls.resolve(source, href.decode(errors="replace")) for href in hrefs)
                linked |= {_path_key(target) for target in targets if target}
        return linked

    def _read(self, url: str, name: str) -> Response:
        format = "text/html" if name in self._html else format_by_name(url)
        file = self._originals.get(name) if format == "text/html" else None
        body, modified = (file or self._files[name]).read(self._max_size + 1)
        if len(body) > self._max_size:
            raise TooLargeError(self._max_size)
        if format == "text/html" and not self._base and not file:
            body = _HREF.sub(lambda found: found[1] + self._unconverted(url, found[2]), body)
        # A file's time is no validator that a server gave, so it is never sent to one.
        return Response(url, 200, body, format, formatdate(modified, usegmt=True), strong_date=False)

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

    def _index(self, tree: Tree) -> None:
        for path, file in tree.items():
            prefix, name, original = _key(self._base or ""), path, None
            if not self._base:
                host, slash, name = path.partition("/")
                if not slash:
                    continue
                prefix = f"{_host_name(host).lower()}/"
                self._hosts.add(prefix[:-1])
                original = tree.get(f"{path}.orig") or tree.get(f"{posixpath.splitext(path)[0]}.orig")
            for served in dict.fromkeys([name, _ADJUSTED.sub(r"\1", name)]):
                if "?" in served:
                    served = unquote(self._urls.canonical(f"http://_/{_quoted(served)}")[len("http://_/") :])
                key = page_url(f"//{prefix}{unquote(served) if '%2F' in served else served}")[2:]
                if key not in self._files or served == name:
                    self._add(key, file, name.endswith((".html", ".htm")), original)

    def _add(self, key: str, file: File, is_html: bool, original: File | None) -> None:
        """A later folder's file replaces an earlier one's."""
        self._files[key] = file
        self._html.pop(key, None)
        self._originals.pop(key, None)
        if is_html:
            self._html[key] = file
        if original and not isinstance(original, Unfollowed):
            self._originals[key] = original


def shortest(address: str) -> str:
    """The address without `index` and `.html`, which is equal for all spellings of one file's address."""
    path, mark, query = address.partition("?")
    return _OPTIONAL_END.sub("", path, count=1) + mark + query


def may_share_a_file(address: str, other: str) -> bool:
    """Whether a static host could answer both from one file, whatever their queries."""
    return len({shortest(one.partition("?")[0]).rstrip("/") for one in (address, other)}) == 1


def file_names(path: str) -> list[str]:
    """The files that may answer for a path, the likeliest first. `d/index.html` goes by the name `d/`."""
    if path.endswith("/"):
        return [path, f"{path}index.htm"]
    names = [path, f"{path}.html", f"{path}.htm"]
    return [*names, path.removesuffix("index")] if path.endswith("/index") else names


def _key(url: str) -> str:
    return unquote(url.partition("://")[2], errors="surrogateescape")


def _path_key(url: str) -> str:
    return _key(url.partition("?")[0])


def _quoted(name: str) -> str:
    return quote(name, safe="/?&=:@!$'()*+,;[]%" if "?" in name else "/:@!$&'()*+,;=[]", errors="surrogateescape")


def _host_name(path: str) -> str:
    """wget on Windows writes `host+8080`."""
    return re.sub(r"^([^/]+)\+(\d+)(?=/|$)", r"\1:\2", path)

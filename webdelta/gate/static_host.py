"""A build folder that answers as a static host would, with the rules of its `_redirects` file."""

import os
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from urllib.parse import quote, unquote, unquote_to_bytes, urlsplit

import re2
from w3lib.encoding import html_to_unicode

from crawler.archives.files import DiskFile
from crawler.content.formats import format_by_name
from crawler.errors import FetchError
from crawler.records import Response
from crawler.redirects import REDIRECTS
from crawler.urls import host_of, is_web, page_url, path_of
from webdelta.gate.contents import CSS, HTML, contents_of
from webdelta_errors import WebdeltaError

_STATUS = re.compile(r"(\d{3})(!?)")
_PLACEHOLDER = re.compile(r":([A-Za-z]\w*)")

_SAMPLE = 50  # pages whose canonical links are read


@dataclass(frozen=True)
class RedirectRule:
    """One line of a `_redirects` file."""

    source: str  # a path, with `*` and `:name`
    target: str
    status: int = 301
    forced: bool = False  # whether it holds even where there is a file

    @property
    def is_fixed(self) -> bool:
        """Whether it always leads to the same place."""
        return not _PLACEHOLDER.search(self.target)

    def applied(self, path: str) -> str | None:
        """Where it sends a path. A last slash makes no difference."""
        source, splat, rest = unquote(self.source).partition("*")
        if not path.startswith(source.partition(":")[0].rstrip("/")):
            return None
        fixed, *named = _PLACEHOLDER.split(source if splat else source.rstrip("/"))
        names = [*named[::2], "splat"]
        pattern = re2.escape(fixed) + "".join(f"([^/]+){re2.escape(text)}" for text in named[1::2])
        pattern += f"(.*){re2.escape(rest)}" if splat else "/?"
        found = re2.fullmatch(pattern, path) or re2.fullmatch(pattern, f"{path}/")
        if not found:
            return None
        values = dict(zip(names, found.groups(), strict=False))
        return _PLACEHOLDER.sub(lambda name: values.get(name[1], name[0]), self.target)


def read_rules(text: str, host: str) -> list[RedirectRule]:
    """The rules that hold for every visitor: not those for another host or with a condition, nor bad lines."""
    rules = []
    for line in text.splitlines():
        fields = re.split(r"(?:^|\s)#", line)[0].split()
        if len(fields) < 2 or not fields[1].startswith(("/", "http://", "https://")) or len(fields) > 3:
            continue
        source, target, *rest = fields
        status = _STATUS.fullmatch(rest[0] if rest else "301")
        if source.startswith((f"http://{host}/", f"https://{host}/")) and urlsplit(target).netloc != host:
            source = urlsplit(source).path
        if status and source.startswith("/"):
            rules.append(RedirectRule(source, target, int(status[1]), bool(status[2])))
    return rules


class StaticHost:
    """Answers requests from the files of a folder."""

    def __init__(self, root: Path, base: str, max_size: int) -> None:
        self._root = root.resolve()
        self._base = base
        self._max_size = max_size
        file = root / "_redirects"
        self._rules = read_rules(html_to_unicode(None, file.read_bytes())[1], host_of(base)) if file.is_file() else []

    def addresses(self) -> Iterator[str]:
        """The URLs of its pages, and of the rules that can be tried by themselves."""
        yield from (self._base + path for path in _page_paths(self._root))
        fixed = (rule for rule in self._rules if rule.is_fixed and rule.status in REDIRECTS)
        yield from (self._absolute(rule.source) for rule in fixed)

    def get(self, url: str, validators: Response | None) -> Response:
        own = self._file(url)
        for rule in self._rules:
            if (rule.forced or own.code == 404) and (target := self._target(rule, url)):
                if rule.status in REDIRECTS:
                    return Response(url, rule.status, redirect=target)
                if rule.status != 200:
                    return Response(url, rule.status)
                if not target.startswith(self._base):
                    raise FetchError("out_of_scope", "is passed on to another server")
                return self._file(target)
        return own

    def _target(self, rule: RedirectRule, url: str) -> str | None:
        """Under a base with a path, rules are written with that path or without it."""
        for path in dict.fromkeys([path_of(url), url.partition("?")[0][len(self._base) - 1 :]]):
            if target := rule.applied(unquote(path)):
                return target if is_web(target) else self._absolute(target, whole=path == path_of(url))
        return None

    def _absolute(self, path: str, whole: bool = False) -> str:
        folder = path_of(self._base)
        return self._base.removesuffix(folder) + path if whole or path.startswith(folder) else self._base + path[1:]

    def _file(self, url: str) -> Response:
        address = url.partition("#")[0].partition("?")[0]
        name = os.fsdecode(unquote_to_bytes(address[len(self._base) :]))
        is_folder = address.endswith("/")
        for ending in ("index.html", "index.htm") if is_folder else ("", ".html"):
            if self._holds(name + ending):
                return self._read(url, self._root / (name + ending))
        if not is_folder and self._holds(f"{name}/index.html"):
            return Response(url, 301, redirect=f"{address}/")
        return Response(url, 404)

    def _holds(self, name: str) -> bool:
        path = self._root / name
        return os.path.isfile(path) and path.resolve().is_relative_to(self._root)

    def _read(self, url: str, path: Path) -> Response:
        format, body = format_by_name(quote(os.fsencode(path.name))), b""
        if format in ("", CSS, *HTML):
            body, _ = DiskFile(str(path)).read(self._max_size + 1)
        if format and len(body) > self._max_size:
            raise FetchError("too_large", f"larger than {self._max_size:,} bytes")
        return Response(url, 200, body, format)


def named_base(root: Path) -> str:
    """Where the canonical links of a folder's pages say that its root stands, if they do."""
    votes: Counter[str] = Counter()
    for path in islice(_page_paths(root), _SAMPLE):
        name = f"{path}index.html" if not path or path.endswith("/") else path
        file = root / os.fsdecode(unquote_to_bytes(name))
        canonical = page_url(contents_of(Response(path, 200, file.read_bytes(), HTML[0])).canonical)
        named, own = (unquote(one).removesuffix(".html").rstrip("/") for one in (canonical, f"/{path}"))
        if is_web(canonical) and named.endswith(own):
            votes[f"{named.removesuffix(own)}/"] += 1
    return max(votes, key=votes.__getitem__, default="")


def _unreadable(error: OSError) -> None:
    """A gate must not pass a build of which it has seen only a part."""
    raise WebdeltaError(f"Cannot read {error.filename}: {error.strerror}.")


def _page_paths(root: Path) -> Iterator[str]:
    for folder, inner, names in os.walk(root, onerror=_unreadable):
        inner[:] = sorted(name for name in inner if not name.startswith("."))
        for file in (Path(folder, name) for name in sorted(names)):
            if format_by_name(file.name) in HTML and os.path.isfile(file):
                path = quote(os.fsencode(file.relative_to(root).as_posix()), safe="/:@!$&'()*+,;=[]")
                yield path.removesuffix("index.html") if file.name == "index.html" else path

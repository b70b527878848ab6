"""One side of a gate: where its addresses lead, and what its pages refer to.

An address inside the site is a path from its root, so that builds on different hosts compare. Any other stays a URL.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol
from urllib.parse import unquote

from crawler.errors import FetchError
from crawler.records import Response, Status
from crawler.redirects import MAX_REDIRECTS, REDIRECTS
from crawler.urls import Urls, is_web, page_url, section_named
from webdelta.gate.contents import PageContents, contents_of

# A visitor who follows a link to one of these finds nothing.
_DEAD = (404, 410, 500)


class Server(Protocol):
    """What answers for a build: a folder, an archive or the live site."""

    def get(self, url: str, validators: Response | None) -> Response: ...


@dataclass(frozen=True)
class BuildResponse:
    """What a build has at one address: contents, a redirect, nothing, or no way to tell."""

    contents: PageContents | None = None
    redirect: str = ""
    dead: str = ""  # why there is nothing
    unknown: Status | None = None  # why that could not be told


@dataclass(frozen=True)
class Landing:
    """Where an address leads, after its redirects."""

    address: str
    answer: BuildResponse
    redirected: bool = False
    fragment: str = ""  # that a redirect names


def answer_of(response: Response) -> BuildResponse:
    if response.code in REDIRECTS:
        return (
            BuildResponse(redirect=response.redirect)
            if response.redirect
            else BuildResponse(dead="a redirect with no target")
        )
    if response.code in (200, 203):
        return BuildResponse(contents_of(response))
    reason = "not found" if response.code == 404 else f"HTTP {response.code}"
    return (
        BuildResponse(dead=reason)
        if response.code in _DEAD
        else BuildResponse(unknown=Status("unknown", "http_error", response.code, reason))
    )


class Build:
    """One version of a site, whose addresses are each requested once."""

    def __init__(self, server: Server, bases: Sequence[str], skips: Callable[[str], bool] = lambda url: False) -> None:
        """It stands at the first of `bases`, and the others mean it too. What it `skips` is never asked for."""
        self.base = bases[0]
        self.answers: dict[str, BuildResponse] = {}
        self.addresses: list[str] = []  # all that it is known to answer
        self._server = server
        self._bases = sorted(bases, key=len, reverse=True)
        self._skips = skips
        self._urls = Urls()
        self._landings: dict[str, Landing] = {}

    def include(self, urls: Iterable[str]) -> None:
        found = (self.address(self.base, url) for url in urls)
        self.addresses = sorted({address for address in found if address.startswith("/")})

    def url(self, address: str) -> str:
        return self.base + address[1:] if address.startswith("/") else address

    def address(self, source: str, href: str) -> str:
        """The address of a link on the page at the URL `source`. Empty if it leads to no web page."""
        url = self._urls.resolve(source, href)
        if not url or not is_web(url):
            return ""
        url = page_url(url)
        for base in self._bases:
            if f"{url}/".startswith(base):
                return f"/{url[len(base) :]}"
        return url

    def follow(self, address: str) -> Landing:
        if address not in self._landings:
            self._landings[address] = self._follow(address)
        return self._landings[address]

    def page(self, address: str) -> PageContents | None:
        """What stands at this very address."""
        landing = self.follow(address)
        return None if landing.redirected else landing.answer.contents

    def references(self, address: str, contents: PageContents, hrefs: Iterable[str]) -> Iterator[tuple[str, str]]:
        """The address and fragment of each href that stays inside the site."""
        source = self.base_of(address, contents)
        for href in hrefs:
            target = address if href[:1] == "#" and not contents.base else self.address(source, href)
            if target.startswith("/"):
                yield target, href.partition("#")[2]

    def base_of(self, address: str, contents: PageContents) -> str:
        url = self.url(address)
        return (contents.base and self._urls.resolve(url, contents.base)) or url

    def _follow(self, first: str) -> Landing:
        address, fragment = first, ""
        for hops in range(MAX_REDIRECTS + 1):
            if not address.startswith("/"):
                return Landing(address, BuildResponse(), bool(hops))
            answer = self._answer(address)
            contents = answer.contents
            href = answer.redirect or (contents.forwards_to if contents else "")
            onward = href and self.address(self.base_of(address, contents) if contents else self.url(address), href)
            if not href or (contents and onward in ("", address)):
                return Landing(address, answer, bool(hops), fragment)
            address, fragment = onward, href.partition("#")[2] or fragment
        return Landing(first, BuildResponse(dead="a redirect loop"), redirected=True)

    def _answer(self, address: str) -> BuildResponse:
        if address not in self.answers:
            url = self.url(address)
            try:
                self.answers[address] = BuildResponse() if self._skips(url) else answer_of(self._server.get(url, None))
            except FetchError as error:
                self.answers[address] = BuildResponse(unknown=Status.of_error(error))
        return self.answers[address]


def has_anchor(contents: PageContents, fragment: str) -> bool:
    """Whether a fragment leads somewhere."""
    section = section_named(fragment)
    return not (contents.is_html and section) or not contents.ids.isdisjoint((section, unquote(section)))

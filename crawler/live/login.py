"""Sign in through a form, and again when the session lapses. A refusal is remembered, so that no account is locked."""

import json
import os
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlencode

from selectolax.lexbor import LexborHTMLParser, LexborNode
from urllib3 import encode_multipart_formdata

from crawler.content import error_pages
from crawler.content.formats import declared_format, sniffed_format
from crawler.content.page import ContentRules, Page
from crawler.content.text import words
from crawler.errors import CrawlError, FetchError, HttpError
from crawler.live.cookies import Cookies
from crawler.records import Response
from crawler.redirects import REDIRECTS, RedirectChain, redirect_target
from crawler.urls import Urls, host_of, origin_of, path_of
from webdelta_errors.remedies import RunCommand, SetSetting

_PASSWORD = 'input[type="password" i]'
_USER = 'input[name]:is(:not([type]), [type="text" i], [type="email" i], [type="tel" i])'

MAX_REFUSALS = 2  # after which signing in is not tried again
RETRY_DELAY = 3600  # seconds after the first refusal
MAX_USELESS_SIGN_INS = 2  # in one crawl, that open no page

_URLS = Urls()
_TRY_AGAIN = RunCommand("try it again now", ("snapshot", "NAME", "--refetch"))

Send = Callable[[str, str, dict[str, str], bytes | None], Response]


@dataclass(frozen=True)
class Login:
    """Where and how a watch signs in."""

    url: str
    fields: Mapping[str, str] = field(repr=False)
    check: str
    file: Path  # where the session and refusals are kept between crawls
    key: str  # what is kept under another key does not count


@dataclass
class _Kept:
    key: str
    witness: str = ""  # a page that showed the session to be alive
    cookies: list[dict[str, Any]] = field(default_factory=list)
    refusals: int = 0
    refused_at: float = 0
    cause: str = ""


class LoginSession:
    """Keeps a crawl signed in, and carries its session over to the next crawl."""

    def __init__(self, login: Login, send: Send, cookies: Cookies, trusts: Callable[[str], bool]) -> None:
        """`trusts` says which other hosts than the form's own may be asked on the way."""
        self.sessions = 0  # that this crawl has begun
        self._login = login
        self._send = send
        self._cookies = cookies
        self._trusts = trusts
        self._lock = threading.Lock()
        self._in_vain = 0
        self._kept = _Kept(login.key)
        with suppress(OSError, ValueError, TypeError):
            kept = _Kept(**json.loads(login.file.read_bytes()))
            self._kept = kept if kept.key == login.key else self._kept

    def begin(self) -> None:
        """Go on with the last crawl's session, if that is alive."""
        self._cookies.adopt(self._kept.cookies)
        if not self._is_alive():
            self._sign_in()

    def end(self) -> None:
        self._kept.cookies = self._cookies.listed()
        self._save()

    def answer(self, ask: Callable[[], Response]) -> Response:
        """What `ask` gives, or gives after signing in again."""
        session, response = self.sessions, ask()
        if not self._turned_away(response):
            return response
        with self._lock:
            if session != self.sessions:
                return ask()
            if self._in_vain >= MAX_USELESS_SIGN_INS or self._is_alive():
                return response
            try:
                self._sign_in()
            except CrawlError as error:
                self._in_vain = MAX_USELESS_SIGN_INS
                raise FetchError("sign_in_failed", error.cause) from None
            response = ask()
            self._in_vain += self._turned_away(response)
            return response

    def _turned_away(self, response: Response) -> bool:
        if response.code in REDIRECTS:
            target = redirect_target(response.location, response.redirect)
            is_form = target.startswith(self._login.url) and path_of(self._login.url) != "/"
            return is_form or bool(error_pages.SIGN_IN_PATH.search(path_of(target)))
        page = _page(response)
        if page and self._shows_member(page):
            self._kept.witness = response.location
            return False
        return response.code in (401, 403) or (page is not None and error_pages.session(page) in ("out", "denied"))

    def _shows_member(self, page: Page) -> bool:
        check = words(self._login.check).casefold()
        return check in page.text.casefold() if check else error_pages.session(page) == "in"

    def _is_alive(self) -> bool:
        try:
            page = _page(self._send("GET", self._kept.witness, {}, None)) if self._kept.witness else None
        except FetchError:
            return False
        return page is not None and self._shows_member(page)

    def _sign_in(self) -> None:
        kept, url = self._kept, self._login.url
        if kept.refusals >= MAX_REFUSALS or (kept.refusals and 0 <= time.time() - kept.refused_at < RETRY_DELAY):
            raise CrawlError(kept.cause, _TRY_AGAIN)
        self._cookies.adopt([])
        try:
            landed = self._submit(self._follow("GET", url, {}, None))
        except (FetchError, CrawlError) as error:
            raise CrawlError(f"Could not sign in at {url}: {error.cause}.", *error.remedies) from None
        page, check = _page(landed), self._login.check
        denied = page is not None and (page.extract.has_password or error_pages.session(page) == "denied")
        if not (page and self._shows_member(page)) and (check or denied or landed.code >= 400):
            why = f'the answer does not say "{check}"' if check else "the site asks again"
            kept.refusals, kept.refused_at = kept.refusals + 1, time.time()
            kept.cause = (
                f"Signing in at {url} failed: {why if landed.code < 400 else f'HTTP {landed.code}'}. So that the "
                "account is not locked, it is tried only once more, after an hour. Correct the login."
            )
            self._save()
            raise CrawlError(kept.cause, _TRY_AGAIN)
        kept.refusals = 0
        self._cookies.adopt(self._cookies.listed())
        self.sessions += 1

    def _submit(self, response: Response) -> Response:
        # A closed site may send its form with 401 or 403.
        page = _page(replace(response, code=200)) if response.code in (200, 401, 403) else None
        if page is None:
            raise FetchError("wrong_format", "it is no web page") if response.code == 200 else HttpError(response.code)
        form = filled(page.markup, self._login.fields)
        action = redirect_target(page.base, form.action) if form.action else response.location
        if action.startswith("http:") and self._login.url.startswith("https:"):
            raise FetchError("sign_in_failed", "its form would send the password without encryption")
        body, kind = urlencode(form.fields).encode(), "application/x-www-form-urlencoded"
        if form.multipart:
            body, kind = encode_multipart_formdata(form.fields)
        headers = {"Content-Type": kind, "Origin": origin_of(response.location), "Referer": response.location}
        landed = self._follow("POST", action, headers, body)
        if landed.code >= 500 or landed.code == 429:  # neither says that the password is wrong
            raise HttpError(landed.code)
        return landed

    def _follow(self, method: str, url: str, headers: dict[str, str], body: bytes | None) -> Response:
        chain = RedirectChain(url)
        while chain.advance(response := self._send_if_trusted(method, chain.url, headers, body)):
            if response.code not in (307, 308) or origin_of(chain.url) != origin_of(response.location):
                method, headers, body = "GET", {}, None
        return response

    def _send_if_trusted(self, method: str, url: str, headers: dict[str, str], body: bytes | None) -> Response:
        if host_of(url) != host_of(self._login.url) and not self._trusts(url):
            raise CrawlError(
                f"it leads to {host_of(url)}, which the watch does not name",
                SetSetting("trust that host", "host", host_of(url)),
            )
        return self._send(method, url, headers, body)

    def _save(self) -> None:
        self._login.file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with open(self._login.file, "w", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
            json.dump(asdict(self._kept), file)


class FilledForm(NamedTuple):
    """A sign-in form that is ready to be sent."""

    action: str  # as written
    fields: list[tuple[str, str]]
    multipart: bool


def filled(markup: str, given: Mapping[str, str]) -> FilledForm:
    """The form that has all the given fields. Its hidden ones, such as a token against forgery, go along."""
    forms = LexborHTMLParser(markup).css("form")
    fitting = [form for form in forms if _by_name(form, given).keys() <= {*_names(form.css("[name]"))}]
    if not fitting:
        asking = next((form for form in forms if form.css_first(_PASSWORD)), None)
        if asking is None:
            raise CrawlError(
                "it has no sign-in form",
                SetSetting("fill in a form that a script makes", "steps", "STEPS"),
                SetSetting("use a browser's session", "cookies", "FILE"),
            )
        names = ", ".join(_names(asking.css('input[name]:not([type="hidden" i], [type="submit" i])')))
        raise CrawlError(f"its form has the fields {names[:200]}, and not {', '.join(given)}")
    # A form to register or to set a password has more to ask.
    form = min(fitting, key=lambda form: (len(form.css(_PASSWORD)) != 1, len(form.css('input:not([type="hidden" i])'))))
    given = _by_name(form, given)
    fields = [field for node in form.css("[name]:not([disabled])") if (field := _default(node))]
    button = form.css_first('input[type="submit" i], button:not([type="button" i], [type="reset" i])')
    if button and (name := button.attributes.get("name")):
        fields.append((name, button.attributes.get("value") or ""))
    fields = [*(field for field in fields if field[0] not in given), *given.items()]
    attributes = form.attributes
    return FilledForm(attributes.get("action") or "", fields, "multipart" in (attributes.get("enctype") or "").lower())


def _by_name(form: LexborNode, given: Mapping[str, str]) -> dict[str, str]:
    """`user` and `password` stand for whatever a form with a password calls those."""
    own = _names(form.css("[name]"))
    found = {name: form.css_first(selector) for name, selector in (("user", _USER), ("password", f"{_PASSWORD}[name]"))}
    meant = {name: node.attributes["name"] for name, node in found.items() if node and name not in own}
    return {meant.get(name) or name: value for name, value in given.items()} if found["password"] else dict(given)


def _names(nodes: list[LexborNode]) -> list[str]:
    return list(dict.fromkeys(node.attributes["name"] or "" for node in nodes))


def _default(node: LexborNode) -> tuple[str, str] | None:
    attributes = node.attributes
    name, kind = attributes["name"] or "", (attributes.get("type") or "").lower()
    if node.tag == "select":
        option = node.css_first("option[selected]") or node.css_first("option")
        return (name, option.attributes.get("value", option.text()) or "") if option else None
    if node.tag == "textarea":
        return name, node.text()
    if node.tag != "input" or kind in ("submit", "button", "reset", "image", "file"):
        return None
    if kind in ("checkbox", "radio"):
        return (name, attributes.get("value") or "on") if "checked" in attributes else None
    return name, attributes.get("value") or ""


def _page(response: Response) -> Page | None:
    """Only HTML is read outside the processes that limit time and memory."""
    declared = declared_format(response.location, response.content_type)
    if response.code == 200 and "html" in declared and sniffed_format(response.body) == "text/html":
        with suppress(FetchError):
            return Page(response.location, response, _URLS, ContentRules())
    return None

"""The cookies of one crawl.

What a page sets is kept aside, or a site that remembers its visitor's trail would show other pages for
every order of asking. It is sent only once the site has refused a request without it.
"""

import re
import threading
from copy import copy
from http.cookiejar import Cookie, CookieJar
from typing import Any

import requests
from requests.cookies import create_cookie, extract_cookies_to_jar, get_cookie_header

from crawler.live.transport import RawResponse

TRIES = 3  # with what is kept aside, after which a site is taken not to need it

_SESSION = re.compile(r"(?i)sess|auth|log+(?:ed_?)?in|token|sid|user")
_LISTED = ("name", "value", "domain", "path", "secure", "expires")
_REFUSALS = (302, 303, 307, 400, 401, 403)


class Cookies:
    """The cookies that a crawl sends, and those that pages have set and that it keeps aside."""

    def __init__(self, jar: CookieJar) -> None:
        self.all_needed = False
        self._jar = jar
        self._aside = CookieJar()
        self._in_vain = 0
        self._lock = threading.Lock()
        self._given = list(jar)
        self._session = _signing_in(jar)

    def listed(self) -> list[dict[str, Any]]:
        with self._lock:
            cookies = [*self._aside, *self._jar]
        return [{name: getattr(cookie, name) for name in _LISTED} for cookie in cookies]

    def adopt(self, listed: list[dict[str, Any]]) -> None:
        """Start again with these, and those that the watch was given."""
        with self._lock:
            self._aside.clear()
            self._jar.clear()
            for cookie in (*self._given, *(create_cookie(**one) for one in listed)):
                self._jar.set_cookie(cookie)
            self._session = _signing_in(self._jar) if listed else set()

    def add_to(self, request: requests.PreparedRequest, everything: bool) -> None:
        with self._lock:
            jar = self._jar
            if (everything or self.all_needed) and len(self._aside):
                jar = CookieJar()
                for cookie in (*self._aside, *self._jar):
                    jar.set_cookie(copy(cookie))
            if header := len(jar) and get_cookie_header(jar, request):
                request.headers["Cookie"] = header

    def may_help(self, status: int) -> bool:
        return status in _REFUSALS and self._in_vain < TRIES and len(self._aside) > 0

    def tried(self, status: int) -> None:
        self.all_needed |= status < 300
        self._in_vain += status >= 300

    def take_from(self, answer: RawResponse, request: requests.PreparedRequest, is_start: bool) -> bool:
        """Say whether the answer ends the session. A start page that does so only reports what has happened."""
        if "Set-Cookie" not in answer.headers:
            return False
        with self._lock:
            before = {_key(cookie): cookie for cookie in self._jar}
            extract_cookies_to_jar(self._jar, request, answer)
            # What a redirect sets is for the request that follows it.
            for cookie in [c for c in self._jar if _key(c) not in before and answer.status < 300]:
                self._aside.set_cookie(cookie)
                self._jar.clear(*_key(cookie))
            left = {_key(cookie) for cookie in self._jar if cookie.value not in (None, "", '""', "deleted")}
            deleted = (before.keys() & self._session) - left
            for key in deleted:
                if is_start:
                    self._session.remove(key)
                else:
                    self._jar.set_cookie(before[key])
        return bool(deleted)


def _signing_in(jar: CookieJar) -> set[tuple[str, str, str]]:
    return {_key(cookie) for cookie in jar if len(jar) == 1 or _may_sign_in(cookie)}


def _may_sign_in(cookie: Cookie) -> bool:
    return bool(_SESSION.search(cookie.name)) or len(cookie.value or "") >= 16


def _key(cookie: Cookie) -> tuple[str, str, str]:
    return cookie.domain, cookie.path, cookie.name

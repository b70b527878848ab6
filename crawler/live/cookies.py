"""The cookies of one crawl. Those that the watch signs in with outlive a link that deletes them."""

import re
import threading
from http.cookiejar import Cookie, CookieJar

import requests
from requests.cookies import extract_cookies_to_jar, get_cookie_header

from crawler.live.transport import Answer

_SESSION = re.compile(r"(?i)sess|auth|log+(?:ed_?)?in|token|sid|user")


class Cookies:
    def __init__(self, jar: CookieJar) -> None:
        self._jar = jar
        self._lock = threading.Lock()
        self._session = {_key(cookie) for cookie in jar if len(jar) == 1 or _may_sign_in(cookie)}

    def add_to(self, request: requests.PreparedRequest) -> None:
        with self._lock:
            if header := len(self._jar) and get_cookie_header(self._jar, request):
                request.headers["Cookie"] = header

    def take_from(self, answer: Answer, request: requests.PreparedRequest, is_start: bool) -> bool:
        """Say whether the answer ends the session. A start page that does so only reports what has happened."""
        if "Set-Cookie" not in answer.headers:
            return False
        with self._lock:
            before = [cookie for cookie in self._jar if _key(cookie) in self._session]
            extract_cookies_to_jar(self._jar, request, answer)
            left = {_key(cookie) for cookie in self._jar if cookie.value not in (None, "", '""', "deleted")}
            deleted = [cookie for cookie in before if _key(cookie) not in left]
            for cookie in deleted:
                if is_start:
                    self._session.remove(_key(cookie))
                else:
                    self._jar.set_cookie(cookie)
        return bool(deleted)


def _may_sign_in(cookie: Cookie) -> bool:
    return bool(_SESSION.search(cookie.name)) or len(cookie.value or "") >= 16


def _key(cookie: Cookie) -> tuple[str, str, str]:
    return cookie.domain, cookie.path, cookie.name

"""How a watch presents itself: headers, passwords, cookies, proxies and certificates."""

import os
import ssl
import time
from base64 import b64encode
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from http.cookiejar import CookieJar
from pathlib import Path
from urllib.request import getproxies

from requests.cookies import create_cookie
from requests.utils import DEFAULT_ACCEPT_ENCODING, get_environ_proxies
from w3lib.encoding import html_to_unicode

from crawler.errors import CrawlError
from crawler.live.keys import Keys
from crawler.urls import origin_of

USER_AGENT = "webdelta/0.1"

_PROXY_VARIABLES = ("http_proxy", "https_proxy", "all_proxy", "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY")


@dataclass(frozen=True)
class Access:
    """The headers, credentials, proxy and certificates with which a watch makes its requests."""

    user_agent: str = ""
    headers: dict[str, str] = field(default_factory=dict, repr=False)
    basic_auth: str = field(default="", repr=False)
    cookies: str = ""
    proxy: str = field(default="", repr=False)
    ca_file: str = ""
    insecure: bool = False
    keys: Keys = field(default_factory=Keys, repr=False)

    def headers_for(self, url: str, starts: Iterable[str]) -> dict[str, str]:
        """The watch's own headers and password go to the origins of its start URLs and nowhere else."""
        headers = {
            "User-Agent": self.user_agent or USER_AGENT,
            "Accept": "text/html,application/xhtml+xml,*/*;q=0.8",
            "Accept-Encoding": DEFAULT_ACCEPT_ENCODING,
        }
        origins = {origin_of(start) for start in starts}
        if origins & {origin_of(url), origin_of(url).replace("https:", "http:", 1)}:
            if self.basic_auth:
                headers["Authorization"] = f"Basic {b64encode(self.basic_auth.encode()).decode()}"
            headers |= self.headers
        return headers

    def proxies_for(self, url: str) -> dict[str, str]:
        if self.proxy:
            return {"all": self.proxy}
        variables = tuple(map(os.environ.get, _PROXY_VARIABLES))
        return dict(get_environ_proxies(url)) if _has_proxy(variables, time.monotonic() // 60) else {}

    def verify(self) -> bool | str:
        if self.insecure:
            return False
        if not self.ca_file:
            return os.environ.get("REQUESTS_CA_BUNDLE") or os.environ.get("SSL_CERT_FILE") or True
        try:
            ssl.create_default_context(cafile=self.ca_file)
        except OSError as error:
            raise CrawlError(f"ca_file: {self.ca_file} is not a readable PEM file ({error}).") from None
        return self.ca_file

    def cookie_jar(self) -> CookieJar:
        """The cookies in the watch's file. MozillaCookieJar insists on a first line that browsers' exporters vary."""
        jar = CookieJar()
        if not self.cookies:
            return jar
        try:
            text = html_to_unicode(None, Path(self.cookies).read_bytes())[1]
        except OSError as error:
            raise CrawlError(f"cookies: cannot read {self.cookies}: {error.strerror}.") from None
        for number, line in enumerate(map(str.strip, text.splitlines()), 1):
            line = line.removeprefix("#HttpOnly_")
            if not line or line.startswith("#"):
                continue
            try:
                domain, _, path, secure, expires, name, value = [*line.split("\t" if "\t" in line else None, 6), ""][:7]
                ends = int(float(expires or 0)) or None
            except (ValueError, OverflowError):
                raise CrawlError(
                    f"cookies: line {number} of {self.cookies} is not in the cookies.txt (Netscape) format."
                ) from None
            # http.cookiejar files a host without a dot, such as localhost, under `.local`.
            domain = domain.lower() if "." in domain else f"{domain.lower()}.local"
            settings = {"domain": domain, "path": path, "secure": secure.upper() == "TRUE", "expires": ends}
            # A browser sends these as UTF-8, and http.client writes headers as Latin-1.
            name, value = (text.encode().decode("latin-1") for text in (name, value))
            jar.set_cookie(create_cookie(name, value, **settings))
        return jar


@lru_cache(1)
def _has_proxy(variables: tuple[str | None, ...], minute: float) -> bool:
    """Asking takes longer than a request does. The answer stands while the arguments do."""
    return not getproxies().keys().isdisjoint(("http", "https", "all"))

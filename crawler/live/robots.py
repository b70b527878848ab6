"""robots.txt, by RFC 9309."""

import re

from protego import Protego

MAX_SIZE = 500 * 1024
MAX_REDIRECTS = 5


class Robots:
    """The rules of one robots.txt for one user agent."""

    def __init__(self, body: bytes, user_agent: str) -> None:
        self._rules = Protego.parse(body[:MAX_SIZE].decode("utf-8-sig", "ignore"))
        self._agent = re.split(r"[^A-Za-z_-]", user_agent)[0]

    def allows(self, url: str) -> bool:
        return self._rules.can_fetch(url, self._agent)

    @property
    def delay(self) -> float:
        return self._rules.crawl_delay(self._agent) or 0

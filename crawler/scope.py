"""Which hosts a live crawl may ask."""

from collections.abc import Iterable
from functools import lru_cache

from crawler.urls import host_of, is_web, origin_of, without_port


class Scope:
    """The hosts of a watch's start URLs, and those that it names besides."""

    def __init__(self, starts: Iterable[str], hosts: Iterable[str]) -> None:
        """`starts` are resolved URLs. A name in `hosts` covers every port unless it gives one."""
        starts, hosts = list(starts), list(hosts)
        self._starts = {_twin(host_of(url)) for url in starts}
        # A site on a port of its own moves to another port when it moves to https.
        plain = (host_of(url) for url in starts if url.startswith("http:"))
        self._upgrades = {_twin(without_port(host)) for host in plain if host != without_port(host)}
        self._named = {_twin(host) for host in hosts if not host.startswith("*")}
        self._suffixes = tuple(host[1:] for host in hosts if host.startswith("*"))
        self._covers = lru_cache(10_000)(lambda origin: self.names(origin) or self._by_wildcard(origin))

    def covers(self, url: str) -> bool:
        return is_web(url) and self._covers(origin_of(url))

    def names(self, url: str) -> bool:
        """Whether the watch names this host itself. Only such a host may have a private address."""
        host = _twin(host_of(url))
        name = without_port(host)
        upgraded = url.startswith("https:") and name in self._upgrades
        return upgraded or host in self._starts or bool({host, name} & self._named)

    def _by_wildcard(self, url: str) -> bool:
        host = f".{host_of(url)}"
        return host.endswith(self._suffixes) or without_port(host).endswith(self._suffixes)


def _twin(host: str) -> str:
    return host.removeprefix("www.")

"""Canonical URLs. Two pages are the same page when theirs are equal."""

import re
from collections.abc import Iterable
from fnmatch import translate
from functools import lru_cache

from ada_url import join_url

_TRACKING = """
    utm_* gclid gclsrc gad_source gbraid wbraid dclid fbclid msclkid yclid twclid ttclid igshid srsltid
    mc_cid mc_eid _ga _gl _hsenc _hsmi __hstc __hssc __hsfp mkt_tok pk_campaign pk_kwd mtm_* __cf_chl_*
"""
_SESSION = "jsessionid phpsessid aspsessionid* cfid cftoken oscsid zenid"
# These as often number a story or a talk, so only a long and random value counts: no number, and no words with dashes.
_SESSION_IF_RANDOM = re.compile(
    r"(?i)sid=[0-9a-f]{26,}\Z|sess(?:ion_?)?id=(?!(?:(?:[a-z]+|\d{1,4})[-_+])+(?:[a-z]+|\d{1,4})\Z)[\w%.~+/=-]{16,}\Z"
)
# A link that proves who follows it does something. The proof changes with the session.
TOKEN = re.compile(r"(?i)(?:sectok|sesskey|_?wpnonce|_?[cx]srf[\w-]*|authenticity_token|form_key)=")
# What lets a link be used for a while. The server needs it, but it names no other page.
_SIGNING = re.compile(r"(?i)(?:x-(?:amz|goog|oss)-[\w-]+|[a-z]+access(?:key)?id|key-pair-id|__token__|hdnts)=")
_SIGNATURE = re.compile(r"(?i)(?:signature|sig|md5|hmac|hash|token|st|keyname|s[vrp]|spr|sk[a-z]+)=")
_EXPIRY = re.compile(r"(?i)(?:expires?|expiry|policy)=.|se=\d{4}-|(?:e|exp|validto)=\d{10}")
_UNRESERVED = re.compile(r"[A-Za-z0-9._~-]")
# Most links are a way to a folder, and then a name that resolving leaves as it is.
_PLAIN = re.compile(r"(/|(?:\.\./)*+)((?:[\w-][\w.-]*+/?)++)", re.ASCII)
_ROUTE = re.compile(r"#(?:!/?|/)[^/]")
_NOT_LINKS = ("javascript:", "data:", "blob:", "about:", "vbscript:", "file:")


class Urls:
    """The URL rules of one watch: the built-in noise parameters, and those that it names."""

    def __init__(self, ignored: Iterable[str] = (), routes: bool = False) -> None:
        """With `routes`, a fragment such as `#/pricing` or `#!pricing` names a page of its own, and stays."""
        self.routes = routes
        self._ignored = tuple(ignored)
        self._noise = _any_of((*_TRACKING.split(), *_SESSION.split()))
        self._named = _any_of(self._ignored)
        self._cached = lru_cache(30_000)(self._resolve)
        self._page = lru_cache(30_000)(self._identify)

    def __reduce__(self) -> tuple[type["Urls"], tuple[tuple[str, ...], bool]]:
        return Urls, (self._ignored, self.routes)

    def resolve(self, base: str, href: str) -> str | None:
        """The URL to request for a link, or None if it leads to no page."""
        if self.routes:
            base = base.partition("#")[0]
            if _ROUTE.search(href):
                return self._cached(base, href)
        href, mark, _ = href.partition("#")
        if mark and href.endswith(" "):
            href = href[:-1] + "%20"
        if href[:1] > " " and href[0] != "?" and ":" not in href[:7]:
            # The pages of one folder resolve such a link alike, so they can share the cache.
            base = base[: base.partition("?")[0].rfind("/") + 1]
            if plain := _PLAIN.fullmatch(href):
                folder = self._cached(base, plain[1] or "./")
                return folder and folder + plain[2]
        return self._cached(base, href)

    def resolved(self, url: str) -> str:
        """The URL to request for one that is already absolute."""
        return self._cached("http://invalid/", url) or url

    def canonical(self, url: str) -> str:
        return self.page(self.resolved(url))

    def page(self, url: str) -> str:
        """The canonical form of a resolved URL."""
        if self.routes and "#" in url:
            url, _, route = url.partition("#")
            return f"{self.page(url)}#{route}"
        return self._page(url) if "?" in url and is_web(url) else page_url(url)

    def without_named(self, url: str) -> str:
        """A resolved URL less the parameters that the watch ignores."""
        if not self._ignored:
            return url
        url, mark, route = url.partition("#")
        return with_pairs(url, [pair for pair in pairs_of(url) if not self._named.match(_name(pair))]) + mark + route

    def _identify(self, url: str) -> str:
        pairs = pairs_of(self.without_named(url))
        signed = any(map(_EXPIRY.match, pairs)) and any(map(_SIGNATURE.match, pairs))
        passing = (TOKEN, _SIGNING, _SIGNATURE, _EXPIRY) if signed else (TOKEN, _SIGNING)
        return page_url(with_pairs(url, [pair for pair in pairs if not any(kind.match(pair) for kind in passing)]))

    def _resolve(self, base: str, href: str) -> str | None:
        try:
            joined: str = join_url(base, href)
        except ValueError:
            return None
        url = joined.partition("#")[0]
        route = joined[len(url) :] if self.routes and _ROUTE.match(joined, len(url)) else ""
        if not is_web(url):
            return None if url.startswith(_NOT_LINKS) else url
        if "@" in url:
            url = re.sub(r"^(https?://)[^/]*@", r"\1", url)
        if "%" in url:
            url = re.sub("%[0-9A-Fa-f]{2}", _normal_escape, url)
        path, _, query = url.partition("?")
        if ";" in path:
            path = re.sub(r";[^;/]*", lambda found: "" if self._is_noise(found[0][1:], True) else found[0], path)
        if query:
            query = "&".join(pair for pair in query.split("&") if pair and not self._is_noise(pair))
        return (f"{path}?{query}" if query else path) + route

    def _is_noise(self, pair: str, in_path: bool = False) -> bool:
        name = _name(pair)
        return bool(self._noise.match(name) or _SESSION_IF_RANDOM.match(pair) or (in_path and self._named.match(name)))


def pairs_of(url: str) -> list[str]:
    """The `name=value` parts of the query."""
    query = url.partition("?")[2]
    return query.split("&") if query else []


def with_pairs(url: str, pairs: list[str]) -> str:
    path = url.partition("?")[0]
    return f"{path}?{'&'.join(pairs)}" if pairs else path


def page_url(url: str) -> str:
    """`/d/index.html` is the page `/d/`."""
    if "/index.html" not in url:
        return url
    path, mark, query = url.partition("?")
    return path[:-10] + mark + query if path.endswith("/index.html") and path.count("/") > 2 else url


def rebased(url: str, rebase: tuple[str, str] | None) -> str:
    """The URL moved from under the first base to under the second. Both end in a slash."""
    return rebase[1] + url[len(rebase[0]) :] if rebase and f"{url}/".startswith(rebase[0]) else url


def is_web(url: str) -> bool:
    return url.startswith(("http://", "https://"))


def host_of(url: str) -> str:
    """The host of a resolved web URL, with its port unless that is the default."""
    return url.split("/", 3)[2]


def origin_of(url: str) -> str:
    return "/".join(url.split("/", 3)[:3])


def path_of(url: str) -> str:
    return url.partition("?")[0][len(origin_of(url)) :]


def without_port(host: str) -> str:
    return re.sub(r":\d+$", "", host)


def _name(pair: str) -> str:
    return pair.partition("=")[0].replace("%5B", "[").replace("%5D", "]")


@lru_cache(100)
def _any_of(names: tuple[str, ...]) -> re.Pattern[str]:
    return re.compile("|".join(translate(name.replace("[", "[[]")) for name in names) or "(?!)", re.IGNORECASE)


def _normal_escape(found: re.Match[str]) -> str:
    character = chr(int(found[0][1:], 16))
    return character if _UNRESERVED.match(character) else found[0].upper()


def section_named(fragment: str) -> str:
    """Empty if it needs no element: the top, a script's route, a parameter, or words to find."""
    fragment = fragment.partition(":~:")[0]
    return "" if fragment.lower() in ("", "top") or fragment[0] in "/!" or "=" in fragment else fragment

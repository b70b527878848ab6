"""The keys in a watch's addresses. They are put in as a request leaves, and taken out of what comes back.

So everything else, from the walk to a notice, sees only the references that stand for them.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from urllib.parse import quote, unquote

from crawler.records import Response, Source
from crawler.urls import Urls, origin_of

DISTINCTIVE_LENGTH = 12  # characters, from which a key is recognised without its parameter's name
MAX_KEYS_SEARCHED = 50  # keys of one origin, above which a response is searched only for those of its request

_TEXT = re.compile(r"(?i)^$|^text/|[/+-](?:json|ndjson|xml|javascript|yaml)\b")


@dataclass(frozen=True)
class Key:
    """One key of one origin."""

    origin: str
    lead: str  # what stands before it in its address, such as `api_key=`
    reference: str
    value: str = field(repr=False)  # as it is written in a URL

    def revealed(self, text: str) -> str:
        return self._reference.sub(lambda _: self.value, text)

    def masked(self, data: bytes) -> bytes:
        return self._value.sub(lambda _: self.reference.encode(), data)

    @cached_property
    def _reference(self) -> re.Pattern[str]:
        """A page's script may have escaped its colon."""
        return re.compile(re.escape(self.reference).replace(":", "(?::|%3A)") + r"(?![\w-])")

    @cached_property
    def _value(self) -> re.Pattern[bytes]:
        """As it was sent, and as a server may write it back."""
        plain = unquote(self.value)
        forms = {self.value, plain, quote(plain, safe=""), quote(self.value, safe=""), plain.replace("/", "\\/")}
        spellings = "|".join(map(re.escape, sorted(forms, key=len, reverse=True)))
        lead = "" if len(plain) >= DISTINCTIVE_LENGTH else f"(?<={re.escape(self.lead)})"
        return re.compile(rf"{lead}(?:{spellings})(?![\w-])".encode())


class Keys:
    """A watch's keys, by the origins that may see them.

    A key goes only to the origin of its address, and to one that a redirect from there has passed it on to.
    """

    def __init__(self, keys: Iterable[Key] = ()) -> None:
        self._by_origin: dict[str, list[Key]] = {}
        for key in dict.fromkeys(keys):
            for origin in {key.origin, key.origin.replace("http:", "https:", 1)}:
                self._by_origin.setdefault(origin, []).append(key)

    def __bool__(self) -> bool:
        return bool(self._by_origin)

    def revealed(self, url: str, text: str) -> str:
        """`text` is a part of a request for `url`."""
        for key in self._of(url):
            text = key.revealed(text)
        return text

    def masked_url(self, url: str) -> str:
        return _masked(self._by_origin.get(origin_of(url), []), url)

    def masked(self, url: str, response: Response) -> Response:
        """The answer to a request for `url`. A binary format would be damaged, and is left as it is."""
        if not (keys := self._of(url)):
            return response
        body, redirect = response.body, _masked(keys, response.redirect)
        if _TEXT.search(response.content_type):
            for key in keys:
                body = key.masked(body)
        if passed_on := [key for key in keys if key.reference in redirect and key.reference not in response.redirect]:
            target = Urls().resolve(url, redirect) or ""
            known = self._by_origin.setdefault(origin_of(target), [])
            known += [key for key in passed_on if key not in known]
        location, headers = _masked(keys, response.location), _masked(keys, response.headers)
        return replace(response, location=location, body=body, redirect=redirect, headers=headers)

    def _of(self, url: str) -> list[Key]:
        keys = self._by_origin.get(origin_of(url), [])
        return keys if len(keys) <= MAX_KEYS_SEARCHED else [key for key in keys if key.reference in url]


class KeyedSource:
    """A mirror or an archive, in which addresses have their keys written out."""

    def __init__(self, source: Source, keys: Keys) -> None:
        self.workers = source.workers
        self.scheme = source.scheme
        self.covers = source.covers
        self._source = source
        self._keys = keys

    def get(self, url: str, validators: Response | None) -> Response:
        return self._keys.masked(url, self._source.get(self._keys.revealed(url, url), validators))


def _masked(keys: Iterable[Key], text: str) -> str:
    data = text.encode(errors="surrogatepass")
    for key in keys:
        data = key.masked(data)
    return data.decode(errors="surrogatepass")

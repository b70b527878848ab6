"""The keys in a query's addresses, which are kept as secrets like any password."""

import re
from collections.abc import Iterator
from functools import lru_cache
from urllib.parse import quote, unquote

from crawler.live.keys import Key, Keys
from crawler.urls import Urls, origin_of
from cypher.errors import SettingError
from cypher.keys import MASK, AddressKey, keys_in, masked, respelled
from cypher.model import Query
from cypher.parser import parse
from cypher.validators import NOT_HERE
from webdelta.watch.attributes import with_schemes
from webdelta.watch.secrets import Secrets

_PARAMETER = re.compile(r"""(?<=[?&])([^\s=&#?"'“”‘’]+=)([^\s&#"'“”‘’]+)""")


def addresses_of(query: Query) -> list[str]:
    """Its starts, and the page on which it signs in."""
    login = query.settings.login
    if login.startswith("/"):
        login = re.split(r"(?<!/)/(?!/)|\?", query.addresses[0])[0] + login
    return [*query.addresses, login] if login else query.addresses


def references_of(query: Query) -> list[str]:
    return [key.text for address in addresses_of(query) for key in keys_in(address) if key.is_reference]


def with_secret_keys(query: Query, secrets: Secrets) -> Query:
    """With a reference in the place of each key that is written out in an address, wherever the text repeats it."""
    if not (plain := _plain_keys(query.text)):
        return query

    def named(found: re.Match[str]) -> str:
        lead, value = found.groups()
        return lead + secrets.name_text(value) if (lead, value) in plain else found[0]

    changed = parse(_PARAMETER.sub(named, query.text))
    if left := _plain_keys(changed.text):
        raise SettingError(f"The address has a key after {min(left)[0][:40]}. {NOT_HERE}")
    return changed


def as_text(address: str) -> str:
    """For an address from a stranger, which may not name a secret of this machine."""
    return respelled(address, lambda key: quote(key.text) if key.is_reference else key.text)


def without_plain_keys(text: str, query: str) -> str:
    """With a mask in the place of each key that is written out in the query's addresses."""
    for lead, value in _plain_keys(query):
        if value in text or unquote(value) in text:
            text = Key("", lead, MASK, value).masked(text.encode(errors="replace")).decode()
    return text


def keys_of(query: Query, secrets: Secrets) -> Keys:
    """Raises if one of them cannot be had."""
    keys = []
    for origin, key in _named(query):
        # One that was typed is as its address had it, and a variable holds the key itself.
        kept = "" if key.text.startswith("env:") else "%/:?@!$()*+,;=[]"
        keys.append(Key(origin, key.lead, key.text, quote(secrets.reveal(key.text), safe=kept)))
    return Keys(keys)


def replaced_keys(old: Query, new: Query) -> Keys:
    """Masking with these turns the old query's addresses into the new one's, where they differ only in their keys."""
    dropped = {masked(address): address for address in set(old.addresses) - set(new.addresses)}
    return Keys(
        Key(origin, now.lead, now.text, before.text)
        for address in set(new.addresses) - set(old.addresses)
        for before, now in zip(keys_in(dropped.get(masked(address), "")), keys_in(address), strict=False)
        for origin in _origins(address)
    )


def check_not_named(old: Query | None, new: Query, secrets: Secrets) -> None:
    """For a stranger's request. To have a secret of this machine sent somewhere new would be to read it."""
    named = {(origin, key.text) for origin, key in _named(new) if key.text not in secrets.given}
    if old and new.settings.proxy in ("", old.settings.proxy) and new.settings.insecure <= old.settings.insecure:
        named -= {(origin, key.text) for origin, key in _named(old)}
    if named:
        raise SettingError(
            "This would send a variable or a stored secret of the server somewhere new. "
            "Type the address with its key written out."
        )


def _named(query: Query) -> Iterator[tuple[str, AddressKey]]:
    for address in addresses_of(query):
        yield from ((origin, key) for key in keys_in(address) if key.is_reference for origin in _origins(address))


def _origins(address: str) -> list[str]:
    urls = Urls()
    return [origin_of(urls.resolved(url)) for url in with_schemes(address)]


@lru_cache(1000)
def _plain_keys(query: str) -> frozenset[tuple[str, str]]:
    found = (key for address in addresses_of(parse(query)) for key in keys_in(address))
    return frozenset((key.lead, key.text) for key in found if not key.is_reference)

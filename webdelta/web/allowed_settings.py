"""What a request may put into a watch. It may give a secret, but never name one, or a file, of the server's."""

from collections.abc import Iterable, Mapping, Sequence

from ada_url import URL

from cypher.addresses import check_url
from cypher.errors import SettingError
from cypher.model import Query
from cypher.settings import DEFAULTS, Settings, repeats
from cypher.validators import SECRET
from webdelta.notices.destinations import names_a_file
from webdelta.watch.attributes import with_schemes

FILES = ("cookies", "ca_file", "source", "base_url")
SECRETS = ("header", "basic_auth", "proxy", "notify", "login_field", "steps", "body")
_OF_THE_SERVER = "This names a file, a variable or a stored secret of the server, which the app cannot do."


def check_typed(settings: Mapping[str, Sequence[object]]) -> None:
    for name, values in settings.items():
        for text in map(str, values):
            named = name in SECRETS and SECRET.search(text)
            if name in FILES or named or (name == "notify" and names_a_file(text)):
                raise SettingError(f"{name}: {_OF_THE_SERVER}")


def check_query(old: Query | None, new: Query) -> None:
    """Refuse a query that names a file or a secret which the watch does not have already."""
    before = old.settings if old else DEFAULTS
    for name in (*FILES, *SECRETS):
        added = set(values_of(new.settings, name)) - set(values_of(before, name))
        if name == "notify" and added:
            raise SettingError("A destination is a secret. Add it under the watch's settings, not in its query.")
        check_typed({name: list(added)})
    if old:
        check_reach(old, new.settings, new.addresses)


def check_reach(old: Query, new: Settings, starts: Iterable[str]) -> None:
    """Refuse an edit that sends a stored secret to another host or through another proxy, which would reveal it."""
    before = old.settings
    sent = (
        value for name in ("header", "basic_auth", "login_field", "steps", "body") for value in values_of(new, name)
    )
    credentials = filter(SECRET.search, sent)
    if new.source and set(starts) != set(old.addresses):
        raise SettingError("This watch imports from a folder of the server, so the app cannot change where it starts.")
    further = _origins(starts) - _origins(old.addresses) or set(new.host) - set(before.host)
    exposed = new.proxy not in ("", before.proxy) or new.insecure > before.insecure
    exposed |= new.login not in ("", before.login)
    if (further or exposed) and (new.cookies or any(credentials)):
        raise SettingError(
            "This would send the watch's password, headers or cookies somewhere new. Remove them in the same step, "
            "and type them again if they are needed there."
        )


def values_of(settings: Settings, name: str) -> list[str]:
    value = getattr(settings, name)
    if repeats(name):
        return list(value)
    return [value] if value else []


def _origins(addresses: Iterable[str]) -> set[str]:
    return {URL(url).origin for address in addresses for url in with_schemes(check_url(address))}

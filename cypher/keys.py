"""Keys in addresses: the parameters that hold one, and the references that stand for one."""

import re
from collections.abc import Callable
from typing import NamedTuple
from urllib.parse import unquote

from cypher.validators import SECRET

MASK = "***"
TYPED_NAME = re.compile(r"s[0-9a-f]{12}")  # as a typed secret is given

_PAIR = re.compile(r"(?<=[?&])([^=&#?]+)=([^&#]+)")
_SEGMENT = re.compile(r"(?<=/)[^/]+")
# These go by a parameter's name, in lower case and without separators.
_SURE = re.compile(
    r"(?:api|access|app|auth|client|consumer|developer|licen[cs]e|private|service|subscription|ws)key"
    r"|secret$|secretkey|passw|pwd$|^pass$|passphrase|credential|kennwort|^senha$|contrasena"
)
_LIKELY = re.compile(
    r"key$|token|auth$|authcode|accesscode|authorization|jwt|bearer|sig$|signature|app(?:lication)?id$|^ak$"
    r"|schl(?:ue|ü|u)ssel|clave|chave|chiave|^cl[eé]f?(?:api)?$|sleutel"
)
_CURSOR = re.compile(r"page|next|continuation|cursor|sort")
# A word, a small number or a ticket, as in key=price or key=BUG-12.
_ORDINARY = re.compile(r".{1,5}|(?=.{1,15}$)[a-z]+(?:[-_.][a-z]+)*|\d{1,9}|[A-Z]+-\d+")


class AddressKey(NamedTuple):
    """A key in an address, and where it stands."""

    start: int
    lead: str  # what comes just before it: its parameter's name with the =, or a slash
    text: str
    is_reference: bool


def keys_in(address: str) -> list[AddressKey]:
    """The keys in an address, in order. What could be a site's own word, as in ?tag=env:prod, is no reference."""
    address = address.partition("#")[0]
    path = address.partition("?")[0]
    found = [AddressKey(one.start(), "/", one[0], True) for one in _SEGMENT.finditer(path) if _is_surely_named(one[0])]
    for pair in _PAIR.finditer(address, len(path)):
        name, value = pair.groups()
        if _is_surely_named(value) or _holds_key(name, value):
            found.append(AddressKey(pair.start(2), f"{name}=", value, bool(SECRET.fullmatch(value))))
    return found


def respelled(address: str, spelling: Callable[[AddressKey], str]) -> str:
    """The address with another text in the place of each key."""
    for key in reversed(keys_in(address)):
        address = address[: key.start] + spelling(key) + address[key.start + len(key.text) :]
    return address


def masked(address: str) -> str:
    return respelled(address, lambda _: MASK)


def _is_surely_named(text: str) -> bool:
    found = SECRET.fullmatch(text)
    return bool(found and (found[2].isupper() if found[1] == "env" else TYPED_NAME.fullmatch(found[2])))


def _holds_key(name: str, value: str) -> bool:
    word = re.sub(r"[\W_]", "", unquote(name).lower())
    if _SURE.search(word):
        return True
    if word == "code":  # as Azure Functions call their key
        return len(value) >= 30
    if _CURSOR.search(word) or not _LIKELY.search(word):
        return False
    return len(value) > 5 if "token" in word else not _ORDINARY.fullmatch(value)

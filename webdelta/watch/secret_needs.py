"""The secrets that a query needs, and the words for those that are missing."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import NamedTuple

from cypher.parser import parse
from cypher.settings import repeats
from cypher.validators import SECRET
from webdelta.watch.address_keys import references_of

PRIVATE = {
    "header": "a header",
    "basic_auth": "the site's password",
    "proxy": "the proxy",
    "notify": "a destination of notices",
    "login_field": "a field of the sign-in form",
    "body": "a part of the form or JSON that is sent",
    "steps": "what a step types",
}
"""The settings that can name a secret, with what that secret is."""

ADDRESS = "the key in an address"
NAMED = 10  # in one sentence


class Need(NamedTuple):
    """One secret that a query names."""

    reference: str
    purpose: str

    @property
    def is_variable(self) -> bool:
        return self.reference.startswith("env:")


@lru_cache(50_000)
def needs_of(text: str) -> list[Need]:
    """A list of watches asks this of every query, again and again."""
    if not SECRET.search(text):
        return []
    query = parse(text)
    needs = [Need(reference, ADDRESS) for reference in references_of(query)]
    for name, purpose in PRIVATE.items():
        values = getattr(query.settings, name)
        for value in values if repeats(name) else [values]:
            needs += [Need(found[0], purpose) for found in SECRET.finditer(value)]
    return list(dict.fromkeys(needs))


def absent_from(text: str, is_there: Callable[[str], bool]) -> list[Need]:
    """The needs of a query whose references lead to no secret."""
    return [need for need in needs_of(text) if not is_there(need.reference)]


def lacking(absent: Sequence[Need], most: int | None = NAMED) -> str:
    """The message for secrets that are absent. Empty if none is."""
    if not absent:
        return ""
    named = [f"{need.purpose} ({need.reference})" for need in absent[:most]]
    if more := len(absent) - len(named):
        named.append(f"and {more:,} more")
    remedies = []
    if any(not need.is_variable for need in absent):
        remedies.append("Type each secret again in the watch's settings.")
    if any(need.is_variable for need in absent):
        remedies.append("Set each variable where webdelta runs.")
    return " ".join([f"Missing on this machine: {', '.join(named)}.", *remedies])

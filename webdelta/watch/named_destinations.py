"""Destinations that are set once, and that any watch can choose by name. Each is a secret of the data folder."""

import re

from cypher.errors import SettingError, suggestion
from webdelta.watch.secrets import Secrets

_PREFIX = "to-"  # of the secrets' names
_NAME = re.compile(r"[a-z][a-z0-9_-]{0,39}")


def names(secrets: Secrets) -> list[str]:
    return [name.removeprefix(_PREFIX) for name in secrets.names(_PREFIX)]


def reference(name: str) -> str:
    """What stands for it in a query."""
    if not _NAME.fullmatch(name):
        raise SettingError(
            "A destination's name has up to 40 small letters, digits, - and _, and starts with a letter."
        )
    return f"secret:{_PREFIX}{name}"


def name_of(named: str) -> str:
    """Of a destination as a query has it. Empty if it has no name."""
    return named.removeprefix(f"secret:{_PREFIX}") if named.startswith(f"secret:{_PREFIX}") else ""


def reference_to(typed: str, secrets: Secrets) -> str:
    """Empty if what was typed is no bare word."""
    if not _NAME.fullmatch(name := typed.strip().lower()):
        return ""
    if name not in (known := names(secrets)):
        choices = f"Choose from {', '.join(known)}" if known else "Name one in the web app"
        raise SettingError(f"There is no destination {name}.{suggestion(name, known)} {choices}, or give its URL.")
    return reference(name)

"""A query names its secrets: `env:NAME`, or `secret:NAME` for one that was typed on the command line."""

import os
import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from cypher.setting_values import SECRET
from webdelta_errors import WebdeltaError


class Secrets:
    """One file for each typed secret, readable only by its owner."""

    def __init__(self, home: Path) -> None:
        self._folder = home / "secrets"
        self._typed: dict[str, str] = {}

    def name(self, value: str) -> str:
        """What stands for `value` in a query. Nothing is written until `saving`."""
        if SECRET.search(value):
            return value
        # Typing the same one again is no edit, and notices that wait for that destination stay.
        for file in self._folder.glob("s*"):
            if file.read_bytes() == value.encode():
                return f"secret:{file.name}"
        name = next((name for name, typed in self._typed.items() if typed == value), f"s{secrets.token_hex(6)}")
        self._typed[name] = value
        return f"secret:{name}"

    @contextmanager
    def saving(self) -> Iterator[None]:
        """Write the typed secrets, and take them away again if the query that names them is refused."""
        for name, value in self._typed.items():
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            with open(self._folder / name, "xb", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
                file.write(value.encode())
        try:
            yield
        except WebdeltaError:
            for name in self._typed:
                (self._folder / name).unlink(missing_ok=True)
            raise

    def forget(self, query_text: str, still_used: str) -> None:
        for kind, name in set(SECRET.findall(query_text)) - set(SECRET.findall(still_used)):
            if kind == "secret":
                (self._folder / name).unlink(missing_ok=True)

    def reveal(self, text: str) -> str:
        return SECRET.sub(self._value, text)

    def _value(self, reference: re.Match[str]) -> str:
        kind, name = reference.groups()
        if kind == "secret" and name in self._typed:
            return self._typed[name]
        if kind == "env":
            if not os.environ.get(name):
                raise WebdeltaError(f"The watch needs the environment variable {name}, which is not set.")
            return os.environ[name].strip()
        try:
            return (self._folder / name).read_text("utf-8").strip()
        except OSError:
            raise WebdeltaError(
                f"The watch needs {self._folder / name}, which cannot be read. Write the secret into that "
                "file, or give it again with `webdelta edit`."
            ) from None

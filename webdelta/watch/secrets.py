"""A query names its secrets: `env:NAME`, or `secret:NAME` for one that was typed on the command line."""

import hashlib
import logging
import os
import re
import secrets
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

from cypher.keys import TYPED_NAME
from cypher.settings import Settings
from cypher.validators import SECRET
from webdelta_errors import WebdeltaError
from webdelta_errors.remedies import RunCommand

_FIELD = re.compile(rf"""(?<![^\s=:/"',;]){SECRET.pattern}(?![^\s/@&?#:"',;])""")

log = logging.getLogger("webdelta")


def only_whole_fields(value: str) -> bool:
    """Whether all that would be expanded stands alone between separators, as in `test-env:Hunter2` it does not."""
    return SECRET.findall(value) == _FIELD.findall(value)


def _is_variable(name: str) -> bool:
    """One in capitals may be set only where the worker runs."""
    return name.isupper() or bool(os.environ.get(name))


def _split_login(value: str) -> tuple[str, str]:
    found = re.fullmatch(rf"(?s)(?P<user>{SECRET.pattern}|[^:]*):(?P<password>.*)", value)
    return (found["user"], found["password"]) if found else (value, "")


class Secrets:
    """The secrets that queries name. Each typed one has a file, which only its owner can read."""

    def __init__(self, home: Path) -> None:
        self.home = home
        self._folder = home / "secrets"
        self._typed: dict[str, str] = {}
        self.given: set[str] = set()  # the references that stand for what was typed just now

    def name(self, value: str) -> str:
        """What stands for `value` in a query. Nothing is written until `saving`."""
        return value if self._is_reference(value) else self.name_text(value)

    def name_text(self, value: str) -> str:
        """The same, for a value that is never a reference itself."""
        # Typing the same one again is no edit, and notices that wait for that destination stay.
        if value.encode() not in self._names:
            name = self._names[value.encode()] = f"s{secrets.token_hex(6)}"
            self._typed[name] = value
        self.given.add(reference := f"secret:{self._names[value.encode()]}")
        return reference

    def name_login(self, value: str) -> str:
        """USER:PASSWORD, of which either or both together may be a reference."""
        user, password = _split_login(value)
        if self._is_reference(value) or self._is_reference(password):
            return value
        if self._is_reference(user) and _is_variable(user.partition(":")[2]):
            return f"{user}:{self.name(password)}"
        return self.name(value)

    def name_header(self, value: str) -> str:
        """A reference may follow a scheme, as in `Bearer env:TOKEN`."""
        scheme, _, rest = value.partition(" ")
        is_scheme = re.fullmatch(r"[\w-]+", scheme)
        return value if is_scheme and self._is_reference(rest.strip()) else self.name_compound(value)

    def name_compound(self, value: str) -> str:
        """A URL or a list of cookies, in which a whole field may name a variable."""
        found = list(SECRET.finditer(value))
        if not found or self._is_reference(value) or not only_whole_fields(value):
            return self.name(value)
        if all(_is_variable(one[2]) if one[1] == "env" else self._is_reference(one[0]) for one in found):
            return value
        log.warning("Part of a value looks like env:NAME, but no such variable is set. It is kept as it was typed.")
        return self.name(value)

    def session_file(self, url: str, settings: Settings) -> Path:
        """Watches with one login share its session, and its refusals."""
        login = "\n".join([url, *sorted(settings.login_field)])
        return self._folder / f"login-{hashlib.sha256(login.encode()).hexdigest()[:16]}"

    @contextmanager
    def saving(self, queries: str | None = None) -> Iterator[None]:
        """Write the typed secrets, or those that `queries` name, and take them away again if a query is refused."""
        if queries is not None:
            self._typed = {name: self._typed[name] for _, name in SECRET.findall(queries) if name in self._typed}
        for name, value in self._typed.items():
            self._write(name, value)
        try:
            yield
        except WebdeltaError:
            for name in self._typed:
                (self._folder / name).unlink(missing_ok=True)
            raise

    def forget(self, query_text: str, still_used: str) -> None:
        """Delete the typed secrets that only `query_text` names. A file that its owner has named is theirs."""
        for kind, name in set(SECRET.findall(query_text)) - set(SECRET.findall(still_used)):
            if kind == "secret" and TYPED_NAME.fullmatch(name):
                (self._folder / name).unlink(missing_ok=True)

    def names(self, prefix: str) -> list[str]:
        return sorted(file.name for file in self._folder.glob(f"{prefix}*"))

    def replace(self, reference: str, value: str | None) -> None:
        """Set a secret that has a name of its owner's, or with None delete it."""
        name = reference.removeprefix("secret:")
        if value is None:
            (self._folder / name).unlink(missing_ok=True)
            return
        (self._folder / f".{name}").unlink(missing_ok=True)
        self._write(f".{name}", value)
        (self._folder / f".{name}").replace(self._folder / name)

    def has(self, reference: str) -> bool:
        kind, _, name = reference.partition(":")
        return bool(os.environ.get(name)) if kind == "env" else os.access(self._folder / name, os.R_OK)

    def stored(self, references: Iterable[str]) -> dict[str, str]:
        """The values of those that this folder holds, by name."""
        return {
            reference.removeprefix("secret:"): self.reveal(reference)
            for reference in references
            if reference.startswith("secret:") and self.has(reference)
        }

    def adopt(self, values: Mapping[str, str]) -> None:
        """Take in what `stored` gave elsewhere. Nothing is overwritten."""
        for name, value in values.items():
            if SECRET.fullmatch(f"secret:{name}") and not (self._folder / name).exists():
                self._write(name, value)

    def reveal(self, text: str) -> str:
        return SECRET.sub(self._value, text)

    def as_typed(self, text: str) -> str:
        """With what was typed just now, and no other secret, written out again."""
        return SECRET.sub(lambda found: self._value(found) if found[0] in self.given else found[0], text)

    def _write(self, name: str, value: str) -> None:
        try:
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            with open(self._folder / name, "xb", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
                file.write(value.encode())
        except OSError as error:
            raise WebdeltaError(f"Cannot keep a secret in {self._folder}: {error.strerror}.") from None

    @cached_property
    def _names(self) -> dict[bytes, str]:
        return {file.read_bytes(): file.name for file in self._folder.glob("s*")}

    def _is_reference(self, value: str) -> bool:
        found = SECRET.fullmatch(value)
        if not found or found[1] == "env":
            return bool(found)
        return bool(TYPED_NAME.fullmatch(found[2])) or (self._folder / found[2]).is_file()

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
                "file, or give it again.",
                RunCommand("change the watch's settings", ("edit", "NAME")),
            ) from None

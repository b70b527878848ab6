"""Who may use the app. They are kept in a private file, because whoever may ask in Cypher can read the database."""

import hashlib
import re
import secrets
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from functools import cache
from pathlib import Path
from typing import Literal

from argon2 import PasswordHasher
from argon2.exceptions import VerificationError
from filelock import FileLock
from pydantic import BaseModel, ValidationError

from graphstore.errors import NotFoundError
from webdelta.files import replacing
from webdelta.watch.timetable import utc_now
from webdelta_errors import WebdeltaError

SESSION = timedelta(days=14)
SHORTEST_PASSWORD = 10

Role = Literal["editor", "reader"]
Kind = Literal["session", "api", "feed"]


class Account(BaseModel):
    role: Role
    password: str  # its hash


class Key(BaseModel):
    id: str
    owner: str
    kind: Kind
    label: str
    made_at: datetime

    @property
    def expired(self) -> bool:
        return self.kind == "session" and utc_now() > self.made_at + SESSION


class _File(BaseModel):
    accounts: dict[str, Account] = {}
    keys: dict[str, Key] = {}  # by the digest of their secret


class Accounts:
    def __init__(self, home: Path) -> None:
        self._path = home / "accounts.json"

    def roles(self) -> dict[str, Role]:
        return {name: account.role for name, account in sorted(self._read().accounts.items())}

    def add(self, name: str, password: str, role: Role) -> str:
        name = spelt(name)
        if not re.fullmatch(r"\w[\w.@+ -]{0,63}", name):
            raise WebdeltaError("A name has up to 64 letters, digits, spaces and . @ + - _")
        hashed = _hashed(password)
        with self._changing() as file:
            if name in file.accounts:
                raise WebdeltaError(f"There is already an account {name}.")
            file.accounts[name] = Account(role=role, password=hashed)
        return name

    def change(self, name: str, password: str | None = None, role: Role | None = None) -> None:
        """A new password ends the account's sessions."""
        name, hashed = spelt(name), password is not None and _hashed(password)
        with self._changing() as file:
            account = _account(file, name)
            account.role, account.password = role or account.role, hashed or account.password
            if hashed:
                file.keys = {d: key for d, key in file.keys.items() if (key.owner, key.kind) != (name, "session")}

    def remove(self, name: str) -> None:
        with self._changing() as file:
            _account(file, name := spelt(name))
            del file.accounts[name]

    def verify(self, name: str, password: str) -> bool:
        """It takes as long for a name that has no account."""
        account = self._read().accounts.get(spelt(name))
        try:
            PasswordHasher().verify(account.password if account else _decoy(), _normal(password))
        except VerificationError:
            return False
        return account is not None

    def make_key(self, owner: str, kind: Kind, label: str = "") -> tuple[Key, str]:
        """With its secret, which is not kept."""
        secret = secrets.token_urlsafe(32)
        key = Key(id=secrets.token_hex(8), owner=owner, kind=kind, label=label.strip()[:100], made_at=utc_now())
        with self._changing() as file:
            _account(file, owner)
            file.keys[_digest(secret)] = key
        return key, secret

    def keys(self, owner: str) -> list[Key]:
        return [key for key in self._read().keys.values() if key.owner == owner and key.kind != "session"]

    def revoke(self, owner: str, id: str) -> None:
        with self._changing() as file:
            found = [digest for digest, key in file.keys.items() if (key.owner, key.id) == (owner, id)]
            if not found:
                raise NotFoundError("You have no such token or feed address.")
            del file.keys[found[0]]

    def holder(self, secret: str, kind: Kind) -> tuple[Key, Role] | None:
        file = self._read()
        key = file.keys.get(_digest(secret))
        return (key, file.accounts[key.owner].role) if key and key.kind == kind and not key.expired else None

    def _read(self) -> _File:
        try:
            return _File.model_validate_json(self._path.read_bytes())
        except FileNotFoundError:
            return _File()
        except (OSError, ValidationError):
            raise WebdeltaError("accounts.json in the data folder cannot be read. Mend it, or delete it.") from None

    @contextmanager
    def _changing(self) -> Iterator[_File]:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(self._path.with_suffix(".lock")):
            yield (file := self._read())
            if all(account.role != "editor" for account in file.accounts.values()):
                raise WebdeltaError("At least one account must be an editor.")
            file.keys = {d: key for d, key in file.keys.items() if key.owner in file.accounts and not key.expired}
            with replacing(self._path, private=True) as out:
                out.write(file.model_dump_json(indent=1).encode())


def spelt(name: str) -> str:
    return " ".join(_normal(name).lower().split())


def _account(file: _File, name: str) -> Account:
    if name not in file.accounts:
        raise NotFoundError(f"There is no account {name[:64]}.")
    return file.accounts[name]


def _hashed(password: str) -> str:
    if not SHORTEST_PASSWORD <= len(password) <= 1000:
        raise WebdeltaError(f"A password has from {SHORTEST_PASSWORD} to 1,000 characters.")
    return PasswordHasher().hash(_normal(password))


def _normal(text: str) -> str:
    """Keyboards differ in how they write an accent."""
    return unicodedata.normalize("NFC", text)


@cache
def _decoy() -> str:
    return PasswordHasher().hash(secrets.token_hex())


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()

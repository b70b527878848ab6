"""Who may use the app: their passwords, sessions and tokens."""

import hashlib
import re
import secrets
import unicodedata
from functools import cache
from pathlib import Path

from argon2 import PasswordHasher
from argon2.exceptions import VerificationError

from graphstore.errors import NotFoundError
from webdelta.storage.account_file import Account, AccountFile, Key, People, Role
from webdelta.storage.account_file import Kind as Kind
from webdelta.watch.schedule import utc_now
from webdelta_errors import WebdeltaError

SHORTEST_PASSWORD = 10


class Accounts:
    """The accounts of one data folder, with their sessions and tokens."""

    def __init__(self, home: Path) -> None:
        self._file = AccountFile(home)

    def roles(self) -> dict[str, Role]:
        return {name: account.role for name, account in sorted(self._file.read().accounts.items())}

    def add(self, name: str, password: str, role: Role) -> str:
        name = spelt(name)
        if not re.fullmatch(r"\w[\w.@+' -]{0,63}", name):
            raise WebdeltaError("A name has up to 64 letters, digits, spaces and . @ + - _ '")
        hashed = _hashed(password)
        with self._file.changing() as file:
            if name in file.accounts:
                raise WebdeltaError(f"There is already an account {name}.")
            file.accounts[name] = Account(role=role, password=hashed)
        return name

    def change(self, name: str, password: str | None = None, role: Role | None = None) -> None:
        """Change an account. A new password ends the account's sessions."""
        name, hashed = spelt(name), password is not None and _hashed(password)
        with self._file.changing() as file:
            account = _account(file, name)
            account.role, account.password = role or account.role, hashed or account.password
            if hashed:
                file.keys = {d: key for d, key in file.keys.items() if (key.owner, key.kind) != (name, "session")}

    def remove(self, name: str) -> None:
        with self._file.changing() as file:
            _account(file, name := spelt(name))
            del file.accounts[name]

    def verify(self, name: str, password: str) -> bool:
        """Whether the password is right. It takes as long for a name that has no account."""
        account = self._file.read().accounts.get(spelt(name))
        try:
            PasswordHasher().verify(account.password if account else _decoy(), _normal(password))
        except VerificationError:
            return False
        return account is not None

    def stamp(self, name: str) -> str:
        """It changes with the password, so that wrong guesses at an earlier one no longer count."""
        account = self._file.read().accounts.get(spelt(name))
        return f"{name} {_digest(account.password) if account else ''}"

    def make_key(self, owner: str, kind: Kind, label: str = "", feed: str = "") -> tuple[Key, str]:
        """Make a key, and give it with its secret. The secret itself is not stored."""
        secret = secrets.token_urlsafe(32)
        label = label.strip()[:100]
        key = Key(id=secrets.token_hex(8), owner=owner, kind=kind, label=label, made_at=utc_now(), feed=feed)
        with self._file.changing() as file:
            _account(file, owner)
            file.keys[_digest(secret)] = key
        return key, secret

    def keys(self, owner: str) -> list[Key]:
        return [key for key in self._file.read().keys.values() if key.owner == owner and key.kind != "session"]

    def revoke(self, owner: str, id: str) -> None:
        with self._file.changing() as file:
            found = [digest for digest, key in file.keys.items() if (key.owner, key.id) == (owner, id)]
            if not found:
                raise NotFoundError("You have no such token or feed address.")
            del file.keys[found[0]]

    def holder(self, secret: str, kind: Kind) -> tuple[Key, Role] | None:
        file = self._file.read()
        key = file.keys.get(_digest(secret))
        if key is None or key.kind != kind or key.has_expired(utc_now()):
            return None
        return key, file.accounts[key.owner].role


def spelt(name: str) -> str:
    return " ".join(_normal(name).lower().replace("’", "'").split())


def _account(file: People, name: str) -> Account:
    if name not in file.accounts:
        raise NotFoundError(f"There is no account {name[:64]}.")
    return file.accounts[name]


def _hashed(password: str) -> str:
    if not SHORTEST_PASSWORD <= len(password) <= 1000:
        raise WebdeltaError(f"A password has from {SHORTEST_PASSWORD} to 1,000 characters.")
    return PasswordHasher().hash(_normal(password))


def _normal(text: str) -> str:
    """The text in one Unicode form, because keyboards differ in how they write an accent."""
    return unicodedata.normalize("NFC", text)


@cache
def _decoy() -> str:
    return PasswordHasher().hash(secrets.token_hex())


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()

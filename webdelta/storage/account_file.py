"""The file of the app's accounts. It is private, because whoever may ask in Cypher can read the database."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from pathlib import Path
from typing import Literal

from filelock import FileLock
from pydantic import BaseModel, ValidationError

from webdelta.files import replacing
from webdelta.watch.schedule import utc_now
from webdelta_errors import WebdeltaError

SESSION = timedelta(days=14)

Role = Literal["editor", "reader"]
Kind = Literal["session", "api", "feed"]


class Account(BaseModel):
    """One person who may sign in."""

    role: Role
    password: str  # its hash


class Key(BaseModel):
    """A session, an API token or a feed address."""

    id: str
    owner: str
    kind: Kind
    label: str
    made_at: datetime
    feed: str = ""  # the one list that a feed address gives, if it was made for one

    def model_post_init(self, context: object) -> None:
        """Earlier releases kept that list only as the label, which they cut at 100 characters."""
        if (
            self.kind == "feed"
            and re.fullmatch(r"(/watches/[^/]+)?/feed\.atom(\?\S*)?", self.label)
            and len(self.label) < 100
        ):
            self.feed = self.feed or self.label

    def has_expired(self, now: datetime) -> bool:
        return self.kind == "session" and now > self.made_at + SESSION


class People(BaseModel):
    """All that the file holds."""

    accounts: dict[str, Account] = {}
    keys: dict[str, Key] = {}  # by the digest of their secret


class AccountFile:
    """Reads and changes `accounts.json` in a data folder."""

    def __init__(self, home: Path) -> None:
        self._path = home / "accounts.json"

    def read(self) -> People:
        try:
            return People.model_validate_json(self._path.read_bytes())
        except FileNotFoundError:
            return People()
        except (OSError, ValidationError):
            raise WebdeltaError("accounts.json in the data folder cannot be read. Mend it, or delete it.") from None

    @contextmanager
    def changing(self) -> Iterator[People]:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(self._path.with_suffix(".lock")):
            yield (file := self.read())
            if all(account.role != "editor" for account in file.accounts.values()):
                raise WebdeltaError("At least one account must be an editor.")
            owned = {digest: key for digest, key in file.keys.items() if key.owner in file.accounts}
            file.keys = {digest: key for digest, key in owned.items() if not key.has_expired(utc_now())}
            with replacing(self._path, private=True) as out:
                out.write(file.model_dump_json(indent=1).encode())

    def adopt(self, others: People) -> list[str]:
        """Add the accounts whose names are free, with their keys, and give those names."""
        if others.accounts.keys() <= self.read().accounts.keys():
            return []
        with self.changing() as file:
            new = {name: account for name, account in others.accounts.items() if name not in file.accounts}
            file.accounts |= new
            file.keys |= {digest: key for digest, key in others.keys.items() if key.owner in new}
        return sorted(new)

"""A host's limits are kept through files, so the workers of two data folders take turns at it."""

import hashlib
import os
import secrets
import time
from collections.abc import Iterable
from pathlib import Path

from graphstore import scheduler
from graphstore.database import Database
from graphstore.processes import machine

HELD = 15  # seconds for which a claim outlives a worker that has died
RETRY = 2


class Hosts:
    """The hosts that this worker has claimed from those of other data folders."""

    def __init__(self, home: Path) -> None:
        self._folder = hashlib.sha256(os.fsencode(f"{machine()} {home}")).hexdigest()[:16]
        self._worker = secrets.token_hex(8)
        self._claimed: set[str] = set()
        self._refused: dict[str, float] = {}  # until when each is not asked for again

    def are_taken(self, hosts: Iterable[str]) -> bool:
        return any(self._refused.get(host, 0) > time.monotonic() for host in hosts)

    def claim(self, db: Database, hosts: Iterable[str]) -> set[str]:
        """Keep or get these, give up the others, and say which this worker has."""
        if (wanted := set(hosts)) or self._claimed:
            self._claimed = scheduler.claim_hosts(db, self._folder, self._worker, wanted, HELD)
            self._refused |= dict.fromkeys(wanted - self._claimed, time.monotonic() + RETRY)
        return self._claimed

"""The versions of a built site in a git repository. Only objects are read, so no filter or hook of it runs."""

import os
import subprocess
import threading
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from crawler.archives.files import SYMBOLIC_LINK, File, Tree, Unfollowed
from crawler.errors import CrawlError, FetchError

FETCH_SECONDS = 60  # for a partial clone to get one file from its remote
_UNFOLLOWED = {b"120000": SYMBOLIC_LINK, b"160000": Unfollowed("submodule")}  # by mode
# The first is unknown to older releases of git, where the second leaves a fetch no protocol to use.
_OFFLINE = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": ""}


class Commit(NamedTuple):
    """One version of the site."""

    id: str
    date: datetime
    tags: list[str]


def is_repository(folder: Path) -> bool:
    return (folder / ".git").exists() or ((folder / "HEAD").is_file() and (folder / "objects").is_dir())


class Repository:
    """A site's folder in git. Contents are read only for the pages that a crawl asks for, so others may be missing."""

    def __init__(self, folder: Path) -> None:
        """`folder` is the site's root, which may lie inside the repository."""
        self._root = next(one for one in (folder, *folder.parents) if is_repository(one))
        self._inner = folder.relative_to(self._root).as_posix()
        self._lock = threading.Lock()
        self._reader: subprocess.Popen[bytes] | None = None
        self._can_fetch = True  # until a fetch has failed

    def commits(self, branch: str, only_tags: bool) -> list[Commit]:
        """The commits, oldest first. A commit never counts as older than its parent."""
        which = (
            ["--no-walk", "--tags"] if only_tags else ["--first-parent", "--end-of-options", branch, "--", self._inner]
        )
        listed = self._git("log", "--reverse", "--no-show-signature", "--decorate=short", "--format=%H %ct %D", *which)
        found: list[Commit] = []
        for line in listed.decode(errors="replace").splitlines():
            id, seconds, names = line.split(" ", 2)
            date = max([datetime.fromtimestamp(int(seconds), UTC), *(last.date for last in found[-1:])])
            found.append(Commit(id, date, [name[5:] for name in names.split(", ") if name.startswith("tag: ")]))
        return found

    def tree(self, commit: Commit) -> Tree:
        files: dict[str, File] = {}
        for entry in filter(None, self._git("ls-tree", "-rz", commit.id, "--", self._inner).split(b"\0")):
            facts, _, path = entry.partition(b"\t")
            mode, _, id = facts.split()
            name = os.fsdecode(path).removeprefix(f"{self._inner}/")
            files[name] = _UNFOLLOWED.get(mode) or _Blob(self, id, commit.date)
        return files

    def content(self, id: bytes, most: int) -> bytes:
        """Up to `most` bytes of a blob. Raises FetchError."""
        with self._lock:
            found = self._local_content(id, most)
            if found is None and self._fetch(id):
                found = self._local_content(id, most)
        if found is None:
            raise FetchError("file_unreadable", "the repository lacks the content of its file")
        return found

    def close(self) -> None:
        if reader := self._reader:
            self._reader = None
            reader.kill()
            reader.communicate()

    def _local_content(self, id: bytes, most: int) -> bytes | None:
        reader = self._reader = self._reader or subprocess.Popen(
            self._command("cat-file", "--batch"),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | _OFFLINE,
        )
        assert reader.stdin and reader.stdout
        with suppress(BrokenPipeError):  # then there is no answer either
            os.write(reader.stdin.fileno(), id + b"\n")
        head = reader.stdout.readline().split()
        if len(head) != 3:
            self.close()  # in a partial clone, it has died of that
            return None
        size = int(head[2])
        body = reader.stdout.read(min(size, most))
        if size > most or reader.stdout.read(1) != b"\n":
            self.close()  # rather than read the rest
        return body if len(body) == min(size, most) else None

    def _fetch(self, id: bytes) -> bool:
        """A partial clone gets what it lacks when it is asked for that. After one failure, none is tried."""
        if self._can_fetch:
            try:
                subprocess.run(
                    self._command("cat-file", "-s", id.decode()),
                    stdin=subprocess.DEVNULL,
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.DEVNULL,
                    env=os.environ | {"GIT_TERMINAL_PROMPT": "0"},
                    timeout=FETCH_SECONDS,
                    check=True,
                )
            except subprocess.SubprocessError:
                self._can_fetch = False
        return self._can_fetch

    def _command(self, *arguments: str) -> list[str]:
        return ["git", "--literal-pathspecs", "-C", str(self._root), *arguments]

    def _git(self, *arguments: str) -> bytes:
        try:
            done = subprocess.run(self._command(*arguments), capture_output=True)
        except FileNotFoundError:
            raise CrawlError(f"{self._root} is a git repository, and reading it needs git on PATH.") from None
        if done.returncode:
            said = done.stderr.decode(errors="replace").strip().partition("\n")[0]
            raise CrawlError(f"git cannot read {self._root}: {said}")
        return done.stdout


@dataclass(frozen=True, slots=True)
class _Blob:
    """A file as one commit has it."""

    repository: Repository
    id: bytes
    date: datetime

    def read(self, most: int) -> tuple[bytes, float]:
        return self.repository.content(self.id, most), self.date.timestamp()

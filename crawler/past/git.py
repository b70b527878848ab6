"""The versions of a built site in a git repository. Only objects are read, so no filter or hook of it runs."""

import os
import subprocess
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from crawler.errors import CrawlError

_REGULAR = (b"100644", b"100755")


class Commit(NamedTuple):
    id: str
    date: datetime
    tags: list[str]


def is_repository(folder: Path) -> bool:
    return (folder / ".git").exists() or ((folder / "HEAD").is_file() and (folder / "objects").is_dir())


class Repository:
    def __init__(self, folder: Path, scratch: Path, max_size: int) -> None:
        """`folder` is the site's root, which may lie inside the repository. Versions are written into `scratch`."""
        self._root = next(one for one in (folder, *folder.parents) if is_repository(one))
        self._inner = folder.relative_to(self._root).as_posix()
        self._scratch = scratch
        self._max_size = max_size
        self._written: dict[str, bytes] = {}

    def commits(self, branch: str, only_tags: bool) -> list[Commit]:
        """Oldest first. A commit never counts as older than its parent."""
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

    def written(self, commit: Commit) -> Path:
        """A folder with its files. Only those that differ from the last call's are written."""
        wanted: dict[str, bytes] = {}
        for entry in filter(None, self._git("ls-tree", "-rz", commit.id, "--", self._inner).split(b"\0")):
            facts, _, path = entry.partition(b"\t")
            name = os.path.relpath(os.fsdecode(path), self._inner)
            if facts[:6] in _REGULAR and (self._scratch / name).resolve().is_relative_to(self._scratch.resolve()):
                wanted[name] = facts.split()[2]
        for name in self._written.keys() - wanted.keys():
            (self._scratch / name).unlink()
            for folder in list((self._scratch / name).parents)[: len(Path(name).parts) - 1]:
                if not any(folder.iterdir()):
                    folder.rmdir()
        self._write({name: blob for name, blob in wanted.items() if self._written.get(name) != blob}, commit.date)
        self._written = wanted
        return self._scratch

    def _write(self, blobs: dict[str, bytes], date: datetime) -> None:
        with subprocess.Popen(
            self._command("cat-file", "--batch"), stdin=subprocess.PIPE, stdout=subprocess.PIPE
        ) as git:
            assert git.stdin and git.stdout
            for name, blob in blobs.items():
                git.stdin.write(blob + b"\n")
                git.stdin.flush()
                if len(head := git.stdout.readline().split()) != 3:
                    raise OSError(f"The repository {self._root} lacks the content of {name}.")
                size, path = int(head[2]), self._scratch / name
                path.parent.mkdir(parents=True, exist_ok=True)
                # Just past the limit is enough for the page to be refused.
                left = size + 1 - path.write_bytes(git.stdout.read(min(size, self._max_size + 1)))
                while left > 0 and (skipped := git.stdout.read(min(left, 2**20))):
                    left -= len(skipped)
                os.utime(path, (date.timestamp(), date.timestamp()))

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

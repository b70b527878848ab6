"""The files of a built or mirrored site, on disk or wherever else they are kept."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Protocol

from crawler.errors import CrawlError, FetchError


class File(Protocol):
    """One file, which is read only when a crawl asks for it."""

    def read(self, most: int) -> tuple[bytes, float]:
        """Up to `most` bytes, and when it was modified, in seconds since 1970. Raises FetchError."""


Tree = Mapping[str, File]  # by path from the root, with slashes


@dataclass(frozen=True, slots=True)
class Unfollowed:
    """An entry that points to a file or a folder elsewhere. What stands there is unknown, not gone."""

    kind: str

    def read(self, most: int) -> tuple[bytes, float]:
        raise FetchError("file_unreadable", f"its file is behind a {self.kind}, which is not followed")


SYMBOLIC_LINK = Unfollowed("symbolic link")


@dataclass(frozen=True, slots=True)
class DiskFile:
    """A regular file in a folder."""

    path: str

    def read(self, most: int) -> tuple[bytes, float]:
        try:
            with open(self.path, "rb") as file:
                return file.read(most), os.fstat(file.fileno()).st_mtime
        except OSError as error:
            raise FetchError("file_unreadable", f"its file cannot be read: {error.strerror}") from None


def folder_tree(folder: os.PathLike[str]) -> Tree:
    """Only files found here are ever opened, so neither `..` nor a symbolic link leads anywhere."""
    return dict(_files(os.fspath(folder), ""))


def _files(folder: str, prefix: str) -> Iterator[tuple[str, File]]:
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
    except OSError as error:
        raise CrawlError(f"Cannot read the folder {folder}: {error.strerror}.") from None
    for entry in entries:
        if entry.is_symlink():
            yield prefix + entry.name, SYMBOLIC_LINK
        elif entry.is_dir():
            yield from _files(entry.path, f"{prefix}{entry.name}/")
        elif entry.is_file():
            yield prefix + entry.name, DiskFile(entry.path)

"""Write a file whole or not at all."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from graphstore.files import put_in_place
from webdelta_errors import WebdeltaError


@contextmanager
def replacing(path: Path, private: bool = False) -> Iterator[IO[bytes]]:
    """Open a file that replaces `path` once it is written whole. A pipe or a device is written directly."""
    target = path.expanduser()
    direct = target.exists() and not target.is_file()
    target = target if direct else target.resolve()
    draft = target if direct else target.with_name(f".{target.name[:50]}.{secrets.token_hex(6)}.part")
    try:
        with open(draft, "wb", opener=lambda name, flags: os.open(name, flags, 0o600 if private else 0o666)) as file:
            yield file
            if not direct:
                file.flush()
                os.fsync(file.fileno())
        if not direct:
            put_in_place(draft, target)
    except OSError as error:
        raise WebdeltaError(f"Cannot write {path}: {error.strerror or error}.") from None
    finally:
        if not direct:
            draft.unlink(missing_ok=True)

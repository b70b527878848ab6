"""Name a process of this machine in a way that survives the reuse of its id."""

import hashlib
import os
import socket
from functools import cache
from pathlib import Path

import psutil


@cache
def machine() -> str:
    """The same for processes that can see one another. A host name is not enough: containers and clones share one."""
    try:
        space = Path("/proc/sys/kernel/random/boot_id").read_text("ascii") + os.readlink("/proc/self/ns/pid")
    except OSError:
        import uuid

        space = str(uuid.getnode())
    # One user's processes may be hidden from another.
    digest = hashlib.sha256(os.fsencode(space + psutil.Process().username())).hexdigest()
    return f"{socket.gethostname()} [{digest[:12]}]"


def has_ended(where: str | None, stamp: str) -> bool:
    """Whether that is certain, which it never is of a process elsewhere."""
    return where == machine() and find_process(stamp) is None


def process_stamp(pid: int) -> str:
    return f"{pid}:{_age(psutil.Process(pid))}"


def find_process(stamp: str) -> psutil.Process | None:
    """The process that `stamp` names, if it still runs."""
    pid, _, age = stamp.partition(":")
    try:
        process = psutil.Process(int(pid))
        # A process shows as a zombie once its first thread has ended, while the others still hold its files and ports.
        ended = process.status() == psutil.STATUS_ZOMBIE and process.num_threads() <= 1
        alive = not ended and abs(_age(process) - float(age)) < 2
    except (psutil.Error, ValueError):
        return None
    return process if alive else None


def _age(process: psutil.Process) -> float:
    # Linux derives the creation time from the boot time, which moves when the clock is set.
    return process.create_time() - (psutil.boot_time() if psutil.LINUX else 0)

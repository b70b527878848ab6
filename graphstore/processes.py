"""Processes of this machine: start one that outlives this one, and name one in a way that survives reused ids."""

import hashlib
import os
import socket
import subprocess
import sys
import threading
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import IO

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


def python_module(name: str, *arguments: str) -> tuple[list[str], dict[str, str]]:
    """The command and the environment that run a module of this installation, whatever the working folder holds."""
    paths = {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
    return [sys.executable, "-P", "-m", name, *arguments], os.environ | paths


def start_detached(
    command: list[str], folder: Path, output: IO[bytes] | int, environment: Mapping[str, str] | None = None
) -> subprocess.Popen[bytes]:
    """It hears no Ctrl-C, and goes on when the terminal closes."""
    flags = 0
    if sys.platform == "win32":
        flags = subprocess.DETACHED_PROCESS | subprocess.CREATE_NEW_PROCESS_GROUP
    process = subprocess.Popen(
        command,
        cwd=folder,
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=output,
        stderr=output,
        start_new_session=True,
        creationflags=flags,
    )
    # A program that goes on would otherwise be left with a zombie.
    threading.Thread(target=process.wait, daemon=True, name="detached").start()
    return process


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

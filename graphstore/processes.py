"""Name a process of this machine in a way that survives the reuse of its id."""

import psutil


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

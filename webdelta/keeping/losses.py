"""What to say when the database has lost something."""

import shlex
from collections.abc import Sequence
from pathlib import Path

from graphstore.ledger import Loss, losses_file

NAMED = 10  # watches in one message


def missing(loss: Loss, ledger: Path) -> str:
    if loss.whole:
        what = f"The watch {loss.watch}{_with_snapshots(loss)} is missing from the database."
    else:
        verb = "is" if len(loss.numbers) == 1 else "are"
        what = (
            f"{_snapshots(loss.numbers).capitalize()} of {loss.watch} {verb} missing from the database; "
            "any that has such a number now was taken later."
        )
    return f"{what} {_remedy(loss)} To go on without what is missing, delete {losses_file(ledger)}."


def unopened(losses: Sequence[Loss], data: Path) -> str:
    """For a local server that does not start."""
    held = [f"It held {loss.watch}{_with_snapshots(loss)}. {_remedy(loss)}" for loss in losses[:NAMED]]
    if more := len(losses[NAMED:]):
        held.append(f"And {more} more, which `webdelta check` will then name.")
    return "\n".join([f"If its files are damaged, move {data} aside to start an empty database, then restore.", *held])


def _remedy(loss: Loss) -> str:
    backup = loss.backup
    if backup is None:
        return "No backup of it is known here; if you have one, `webdelta restore FILE --replace` loads it."
    reach = f"goes up to snapshot {backup.published}" if backup.published else "has no snapshot"
    moved = "" if Path(backup.path).exists() else " (the file is no longer there)"
    return (
        f"The newest backup known, of {backup.written_at:%Y-%m-%d %H:%M} UTC, {reach}: "
        f"`webdelta restore {shlex.quote(backup.path)} --watch {loss.watch} --replace`{moved}."
    )


def _with_snapshots(loss: Loss) -> str:
    return f" ({_snapshots(loss.numbers)})" if loss.numbers else ""


def _snapshots(numbers: Sequence[int]) -> str:
    spans: list[list[int]] = []
    for number in numbers:
        if spans and spans[-1][1] == number - 1:
            spans[-1][1] = number
        else:
            spans.append([number, number])
    listed = ", ".join(str(first) if first == last else f"{first} to {last}" for first, last in spans)
    return f"snapshot{'s' * (len(numbers) > 1)} {listed}"

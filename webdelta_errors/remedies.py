"""What a person can do about an error or a hint. It is data, which a terminal and the app each word their own way."""

import shlex
from collections.abc import Iterable
from dataclasses import asdict, dataclass


@dataclass(frozen=True)
class SetSetting:
    """Give a setting of a watch a value, or with `unset` take its value away."""

    purpose: str  # it completes "To …", and names no flag or command
    setting: str  # as a query names it
    value: str = ""
    watch: str = ""  # empty where the watch is not known
    unset: bool = False
    keep: tuple[str, ...] = ()  # with `unset`, the values of a repeated setting that stay


@dataclass(frozen=True)
class RunCommand:
    """Run a command of webdelta's."""

    purpose: str
    arguments: tuple[str, ...]


@dataclass(frozen=True)
class UseOption:
    """Ask for the same again, with an option added or changed."""

    purpose: str
    option: str  # as the command names it, without the dashes


Remedy = SetSetting | RunCommand | UseOption

_KINDS: dict[str, type[Remedy]] = {"setting": SetSetting, "command": RunCommand, "option": UseOption}


def as_command(remedy: Remedy) -> str:
    """The remedy as a sentence for a terminal."""
    if isinstance(remedy, UseOption):
        return f"To {remedy.purpose}, use {_flag(remedy.option)}."
    arguments = remedy.arguments if isinstance(remedy, RunCommand) else _edit_arguments(remedy)
    return f"To {remedy.purpose}, run `webdelta {shlex.join(arguments)}`."


def _edit_arguments(remedy: SetSetting) -> tuple[str, ...]:
    flag = _flag(remedy.setting)
    if remedy.unset:
        change = ["--unset", flag.removeprefix("--"), *(f"{flag}={value}" for value in remedy.keep)]
    else:
        change = [flag, remedy.value] if remedy.value else [flag]
    return ("edit", remedy.watch or "NAME", *change)


def _flag(name: str) -> str:
    return "--" + ("every" if name == "polling_frequency" else name.replace("_", "-"))


def to_json(remedies: Iterable[Remedy]) -> str | None:
    """The remedies as one property to store beside their cause. None if there are none."""
    import json  # here, so that --help does not load it

    names = {kind: name for name, kind in _KINDS.items()}
    rows = [{"kind": names[type(remedy)], **asdict(remedy)} for remedy in remedies]
    return json.dumps(rows) if rows else None


def from_json(stored: str | None) -> list[Remedy]:
    """The remedies that `to_json` stored."""
    import json

    remedies = []
    for row in json.loads(stored or "[]"):
        kind = _KINDS[row.pop("kind")]
        for name, value in row.items():
            if isinstance(value, list):
                row[name] = tuple(value)
        remedies.append(kind(**row))
    return remedies

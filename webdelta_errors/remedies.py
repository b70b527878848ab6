"""What a person can do about an error or a hint. It is data, which a terminal and the app each word their own way."""

import shlex
from dataclasses import dataclass


@dataclass(frozen=True)
class SetSetting:
    """Give a setting of a watch a value, or with `unset` take its value away."""

    purpose: str  # it completes "To …", and names no flag or command
    setting: str  # as a query names it
    value: str = ""
    watch: str = ""  # empty where the watch is not known
    unset: bool = False


@dataclass(frozen=True)
class RunCommand:
    """Run a command of webdelta's."""

    purpose: str
    arguments: tuple[str, ...]


Remedy = SetSetting | RunCommand


def as_command(remedy: Remedy) -> str:
    """The remedy as a sentence for a terminal."""
    if isinstance(remedy, RunCommand):
        arguments = remedy.arguments
    else:
        flag = remedy.setting.replace("_", "-")
        change = ("--unset", flag) if remedy.unset else (f"--{flag}", remedy.value)
        arguments = ("edit", remedy.watch or "NAME", *filter(None, change))
    return f"To {remedy.purpose}, run `webdelta {shlex.join(arguments)}`."

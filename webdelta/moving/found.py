"""A watch as another program's file describes it, and its rules in webdelta's terms."""

import re
from dataclasses import dataclass, field
from typing import Any

_RULES = {"select", "select_text", "ignore", "ignore_text"}
_JQ_STEP = re.compile(r"""\.?\[(-?\d*|-?\d*:-?\d*|"[^"\\]*")\]\??|\.(\w+|"[^"\\]*")\??""")


@dataclass
class Found:
    url: str
    origin: str  # what tells it from the others of its file, now and at a later import
    settings: dict[str, list[str]] = field(default_factory=dict)
    paused: bool = False
    lost: list[str] = field(default_factory=list)  # what could not be carried over
    refusal: str = ""  # why it is no watch at all

    def carry(self, name: str, *values: object) -> None:
        if texts := [str(value) for value in values if value and str(value).strip()]:
            self.settings[name] = [*dict.fromkeys([*self.settings.get(name, ()), *texts])]

    def carry_headers(self, headers: Any) -> None:
        for name, value in mapping(headers).items():
            if name.lower() == "user-agent":
                self.settings["user_agent"] = [str(value)]
            elif value:
                self.carry("header", f"{name}: {value}")

    def carry_groups(self, names: list[str]) -> None:
        self.carry("group", *names[:1])
        self.lost += [f"a watch has one group, so not {', '.join(names[1:])}"] * (len(names) > 1)

    def carry_jq(self, query: str) -> None:
        paths = [_json_path(part) for part in query.split(",")]
        if all(paths) and ("|" not in query or len(paths) == 1):
            self.carry("select", *paths)
        else:
            self.lost.append(f"the jq filter {query}, which is more than a path")

    def narrow_as_there(self, text_only: bool, with_title: bool) -> None:
        """With `text_only`, the other monitor does not see where links lead. A watch with no rule gets our defaults."""
        selected, has_rule = self.settings.get("select", ()), self.settings.keys() & _RULES
        if has_rule and (selected or not with_title) and not any(one.startswith(("json:", "$")) for one in selected):
            self.carry("ignore", "title")
        if has_rule and text_only:
            self.settings.setdefault("select_text", [".+"])


def whole_line(pattern: str) -> str:
    return f".*(?:{pattern}).*"


def literal(text: str) -> str:
    return re.sub(r"[\\.+*?()|\[\]{}^$]", r"\\\g<0>", " ".join(text.split()))


def mapping(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def texts(value: Any) -> list[str]:
    listed = value if isinstance(value, list | dict) else [value]
    return [str(one).strip() for one in listed if isinstance(one, str) and one and one.strip()]


def is_on(value: Any) -> bool:
    return str(value).lower() in ("true", "yes", "on", "1")


def _json_path(query: str) -> str:
    """Empty unless the query is a path, or paths piped into each other."""
    steps = re.sub(r"\s*\|\s*", "", query.strip())
    if steps == ".":
        return "$"
    if not steps or _JQ_STEP.sub("", steps):
        return ""
    inner = (name if name[:1] in ('"', "") else f'"{name}"' for _, name in _JQ_STEP.findall(steps))
    return "$" + "".join(
        f"[{name or index or '*'}]" for name, (index, _) in zip(inner, _JQ_STEP.findall(steps), strict=True)
    )

"""A watch as another program's file describes it, and its conversion into a query."""

import re
import unicodedata
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import unquote, urlencode

from crawler.urls import is_web
from cypher.addresses import has_scheme
from cypher.model import Query
from cypher.rewrite import checked
from cypher.settings import repeats
from cypher.validators import SECRET, header_value
from webdelta.text import clipped, counted
from webdelta.watch import definition
from webdelta.watch.secrets import Secrets
from webdelta_errors import WebdeltaError

SECONDS = {"weeks": 604_800, "days": 86_400, "hours": 3600, "minutes": 60, "seconds": 1}
_RULES = {"select", "select_text", "ignore", "ignore_text"}
_JQ_STEP = re.compile(r"""\.?\[(-?\d*|-?\d*:-?\d*|"[^"\\]*")\]\??|\.(\w+|"[^"\\]*")\??""")

USUAL: dict[str, list[object]] = {"polling_frequency": ["daily"], "depth": [0]}
_PRIVATE = ("header", "notify", "basic_auth", "proxy", "login_field", "steps", "body")

Check = Callable[[str, str], None]
"""Raises for a setting's value that only the caller can judge."""


@dataclass
class ImportedWatch:
    """One entry of an imported file."""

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
            if name.lower() == "user-agent" and value:
                self.settings["user_agent"] = [str(value)]
            elif value:
                self.carry("header", f"{name}: {value}")

    def carry_request(self, method: object, body: object) -> None:
        """A body may be text, or the fields of a form."""
        if (method := str(method or ("POST" if body else "GET")).upper()) == "POST":
            self.carry("body", urlencode(body, doseq=True) if isinstance(body, dict) else body)
            self.carry("method", "" if "body" in self.settings else method)
        elif method != "GET":
            self.refusal = f"it uses the method {method}, and a watch only reads"

    def carry_groups(self, names: list[str]) -> None:
        self.carry("group", *names[:1])
        if len(names) > 1:
            self.lost.append(f"a watch has one group, so not {', '.join(names[1:])}")

    def lose_route(self, what: str) -> None:
        """Without its proxy, a watch would show the site an address that its user chose to hide."""
        self.paused = True
        self.lost.append(f"{what}. The watch is paused, because it would fetch from this machine's own address")

    def carry_jq(self, query: str) -> None:
        paths = [_json_path(part) for part in query.split(",")]
        if all(paths) and ("|" not in query or len(paths) == 1):
            self.carry("select", *paths)
        else:
            self.lost.append(f"the jq filter {query}, which is more than a path")

    def narrow_as_there(self, text_only: bool, with_title: bool) -> None:
        """Compare no more than the other monitor did, if the watch has a rule.

        With `text_only`, that monitor does not see where links lead.
        """
        selected, has_rule = self.settings.get("select", ()), self.settings.keys() & _RULES
        if has_rule and (selected or not with_title) and not any(one.startswith(("json:", "$")) for one in selected):
            self.carry("ignore", "title")
        if has_rule and text_only:
            self.settings.setdefault("select_text", [".+"])


def carried(found: ImportedWatch, given: Mapping[str, list[object]], secrets: Secrets, check: Check) -> Query:
    """The query for an imported watch. `given` fills in what the file leaves open. Raises if it can be no watch."""
    if found.refusal:
        raise WebdeltaError(found.refusal)
    if not is_web(found.url.strip().lower()) and (has_scheme(found.url) or re.match(r"(?i)[a-z-]+:\D", found.url)):
        raise WebdeltaError("it is not a web address")
    own: dict[str, list[object]] = {}
    for alias, values in found.settings.items():
        name = definition.known_setting(alias)
        for value in values if repeats(name) else values[:1]:
            try:
                check(name, value)
                written = _written(name, value, secrets)
                own[name] = [*own.get(name, ()), written]
            except WebdeltaError as error:
                if name == "proxy":
                    found.lose_route(error.cause.rstrip("."))
                else:
                    found.lost.append(error.cause)
    settings: dict[str, list[object]] = {**USUAL, **given, **own}
    if "notify" in given and "notify" in own:
        settings["notify"] = given["notify"] + own["notify"]
    if SECRET.search(unquote(found.url.split("//", 1)[-1].partition("/")[0])):
        raise WebdeltaError("its address names a secret")
    return definition.site_definition([found.url.strip()], settings, secrets)


def whole_line(pattern: str) -> str:
    return f".*(?:{pattern}).*"


def literal(text: str) -> str:
    return re.sub(r"[\\.+*?()|\[\]{}^$]", r"\\\g<0>", " ".join(text.split()))


def mapping(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def texts(value: Any) -> list[str]:
    listed = value if isinstance(value, list | dict) else [value]
    return [str(one).strip() for one in listed if isinstance(one, str) and one and one.strip()]


def one_line(title: str) -> str:
    """With plain spaces, and without the unseen marks that come along when a title is copied. Joiners stay."""
    seen = (c for c in title if c in "\u200c\u200d" or unicodedata.category(c) != "Cf")
    return " ".join("".join(c if c.isprintable() or c in "\u200c\u200d" else " " for c in seen).split())


def number(value: Any) -> float:
    return float(value) if re.fullmatch(r"\d{1,9}(\.\d+)?", str(value)) else 0


def period(seconds: int) -> str:
    """The seconds as a period, in the largest unit that is exact."""
    unit = next(unit for unit, length in SECONDS.items() if not seconds % length)
    return counted(seconds // SECONDS[unit], unit.removesuffix("s")).replace(",", "")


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


def _written(name: str, value: str, secrets: Secrets) -> object:
    """What looks like a reference to a secret or a variable is text here, like all else in a stranger's file."""
    value = value.strip()
    if name in ("title", "group"):
        value = clipped(one_line(value), 200)
    elif name in ("select", "ignore"):
        value = " ".join(value.split())
    elif name == "header":
        header, _, content = value.partition(":")
        value = f"{header}: {secrets.name_text(header_value(content))}"
    elif name == "steps":
        value = re.sub(r"(?<= with )[^;]+", lambda typed: _typed(value, typed[0], secrets), value)
    elif name == "login_field":
        value = f"{value.partition('=')[0]}={secrets.name_text(value.partition('=')[2])}"
    elif name == "proxy":
        checked(name, re.sub(r"(?<=://).*@", "", value))  # as a secret, it would be checked only when it is used
        value = secrets.name_text(value)
    elif name in _PRIVATE:
        value = secrets.name_text(value)
    return checked(name, value)


def _typed(steps: str, text: str, secrets: Secrets) -> str:
    with suppress(WebdeltaError):
        if not SECRET.search(text) and checked("steps", steps):
            return text
    return secrets.name_text(text)

"""The JSON export of Distill, the web monitor. Each monitor's `config` and `schedule` are JSON again, as text."""

import json
import re
from collections.abc import Iterator
from typing import Any

from webdelta.importers.convert import ImportedWatch, mapping, period, texts

_PAUSED = 45  # a monitor's state
_READ = ("selections", "regexp", "dataAttr", "ignoreEmptyText")  # of its config
_NOT_CARRIED = ("rule", "actions", "macro", "macro_id", "session_id")


def is_export(data: dict[str, Any]) -> bool:
    return any("uri" in one for one in _mappings(data.get("data")))


def monitors(export: dict[str, Any]) -> Iterator[ImportedWatch]:
    for monitor in _mappings(export["data"]):
        url = str(monitor.get("uri") or "")
        found = ImportedWatch(url, f"distill {url} {monitor.get('name')} {monitor.get('config')}")
        found.paused = monitor.get("state") == _PAUSED
        found.carry("title", monitor.get("name"))
        found.carry_groups(texts(monitor.get("tags")))
        _config(found, _inner(found, monitor, "config"))
        schedule = _inner(found, monitor, "schedule")
        seconds = mapping(schedule.get("params")).get("interval")
        if schedule.get("type") == "INTERVAL" and isinstance(seconds, int | float) and 1 <= seconds < 10**9:
            found.carry("every", period(round(seconds)))
        elif schedule:
            found.lost.append("its schedule, which is no plain interval")
        found.lost += [f"the setting {name}" for name in _NOT_CARRIED if monitor.get(name)]
        if monitor.get("proxy_id"):
            found.lose_route("its proxy")
        yield found


def _config(found: ImportedWatch, config: dict[str, Any]) -> None:
    for selection in _mappings(config.get("selections")):
        found.carry("javascript", bool(selection.get("dynamic")))
        if selection.get("dynamic") and re.fullmatch(r"[1-9]\d*", str(selection.get("delay"))):
            found.carry("steps", f"wait {selection['delay']}")
        for frame in _mappings(selection.get("frames")):
            if frame.get("index"):
                found.lost.append("what it selects inside a frame")
            else:
                _selectors(found, "select", frame.get("includes"))
                _selectors(found, "ignore", frame.get("excludes"))
    regexp = config.get("regexp")
    if pattern := regexp if isinstance(regexp, str) else mapping(regexp).get("expr"):
        ignores_case = "i" in str(mapping(regexp).get("flags", ""))
        found.carry("select_text", f"(?i){pattern}" if ignores_case else pattern)
    found.narrow_as_there(text_only=config.get("dataAttr", "text") == "text", with_title=False)
    found.lost += [f"the setting {name}" for name, value in config.items() if value and name not in _READ]


def _selectors(found: ImportedWatch, setting: str, given: Any) -> None:
    for selector in _mappings(given):
        kind, expression = selector.get("type"), selector.get("expr")
        if kind in ("css", "xpath"):
            found.carry(setting, f"{kind}:{expression}")
        else:
            found.lost.append(f"a selector of the type {kind}")
        fields = (field for field in _mappings(selector.get("fields")) if field.get("name") != "text")
        found.lost += [f"the field {field.get('name')} of {expression}" for field in fields]


def _inner(found: ImportedWatch, monitor: dict[str, Any], name: str) -> dict[str, Any]:
    value = monitor.get(name) or {}
    try:
        return mapping(json.loads(value) if isinstance(value, str) else value)
    except (ValueError, RecursionError):
        found.lost.append(f"its {name}, which is not JSON")
        return {}


def _mappings(value: Any) -> list[dict[str, Any]]:
    return [one for one in value if isinstance(one, dict)] if isinstance(value, list) else []

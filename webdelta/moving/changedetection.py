"""A backup of changedetection.io. Its files are read in memory, and only those that describe watches."""

import json
import re
import zipfile
import zlib
from collections.abc import Iterator
from fnmatch import fnmatch
from pathlib import Path, PurePosixPath
from typing import Any

from cypher.tokens import quote
from webdelta.moving.found import Found, literal, mapping, texts, whole_line
from webdelta_errors import WebdeltaError

MAX_READ = 200 * 10**6  # bytes, unpacked
_FILES = ("changedetection.json", "url-watches.json", "watch.json", "tag.json", "headers.txt")
_SECONDS = {"weeks": 604_800, "days": 86_400, "hours": 3600, "minutes": 60, "seconds": 1}
_DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_REGEX = re.compile(r"/(.*)/([a-z]*)", re.IGNORECASE)
_STEPS = {
    "Click element": "click {selector}",
    "Enter text in field": "fill {selector} with {value}",
    "Select by label": "fill {selector} with {value}",
    "<select> by option text": "fill {selector} with {value}",
    "Wait for seconds": "wait {value}",
    "Scroll down": "scroll",
}
_NOT_CARRIED = """
    conditions check_unique_lines remove_duplicate_lines webdriver_js_execute_code notification_body notification_title
    price_change_threshold_percent llm_intent link_to_open
"""


def unpacked(path: Path) -> dict[str, Any]:
    """As the one file `url-watches.json` of its older releases."""
    files: dict[tuple[str, str], Any] = {}
    room = MAX_READ
    try:
        with zipfile.ZipFile(path) as backup:
            for name in map(PurePosixPath, backup.namelist()):
                if name.name in _FILES:
                    with backup.open(str(name)) as file:
                        data = file.read(room + 1 if backup.getinfo(str(name)).file_size <= room else 0)
                    if (room := room - backup.getinfo(str(name)).file_size) < 0:
                        raise WebdeltaError(f"Its watches unpack to more than {MAX_READ // 10**6} MB.")
                    files[name.name, name.parent.name] = json.loads(data) if name.suffix == ".json" else data
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, RuntimeError, ValueError) as error:
        raise WebdeltaError(f"This zip file, or a file in it, is damaged: {error}.") from None
    by_kind = {kind: {id: one for (name, id), one in files.items() if name == kind} for kind in _FILES}
    whole = mapping(next((one for kind in _FILES[:2] for one in by_kind[kind].values()), None))
    if not whole and not by_kind["watch.json"]:
        raise WebdeltaError("This zip file is no backup of changedetection.io.")
    watching = by_kind["watch.json"] or mapping(whole.get("watching"))
    return whole | {"watching": watching, "tags": by_kind["tag.json"], "header_files": by_kind["headers.txt"]}


def watches(store: dict[str, Any]) -> Iterator[Found]:
    settings = mapping(store.get("settings"))
    app, requests = mapping(settings.get("application")), mapping(settings.get("requests"))
    every_tag = mapping(app.get("tags")) | mapping(store.get("tags"))
    for id, given in mapping(store.get("watching")).items():
        watch, url = mapping(given), str(mapping(given).get("url") or "")
        own = texts(watch.get("tags"))
        tags = [mapping(tag) for key, tag in every_tag.items() if key in own or _matches(mapping(tag), url)]
        found = Found(url.removeprefix("source:"), f"changedetection {id}", paused=bool(watch.get("paused")))
        if str(watch.get("method") or "GET").upper() != "GET":
            found.refusal = "it sends data, and a watch only reads"
        elif re.search("{[{%]", url):
            found.refusal = "its address is a template"
        found.carry("title", watch.get("title") or watch.get("page_title"))
        found.carry_groups(texts([tag.get("title") for tag in tags] or str(watch.get("tag") or "").split(",")))
        found.carry("identity", "bytes" * url.startswith("source:"))
        found.carry("every", _schedule(found, watch, requests, app))
        _rules(found, watch, tags, app)
        _notices(found, watch, tags, app)
        file = mapping(store.get("header_files")).get(id, b"")
        lines = (line.partition(":") for line in bytes(file).decode(errors="replace").splitlines() if line[:1] != "#")
        found.carry_headers(
            mapping(settings.get("headers")) | mapping(watch.get("headers")) | {n: v for n, _, v in lines}
        )
        _browser(found, watch, app)
        if (proxy := watch.get("proxy")) and proxy != "no-proxy":
            found.lost.append("its proxy")
        found.lost += [f"the setting {name}" for name in _NOT_CARRIED.split() if watch.get(name)]
        found.lost += [f"{name} turned off" for name in watch if name.startswith("filter_text_") and not watch[name]]
        yield found


def _matches(tag: dict[str, Any], url: str) -> bool:
    pattern = str(tag.get("url_match_pattern") or "").strip().lower()
    return bool(pattern) and fnmatch(url.lower(), pattern if re.search(r"[*?\[]", pattern) else f"*{pattern}*")


def _rules(found: Found, watch: dict[str, Any], tags: list[dict[str, Any]], app: dict[str, Any]) -> None:
    def merged(name: str) -> list[str]:
        return texts(app.get(f"global_{name}")) + [one for source in (watch, *tags) for one in texts(source.get(name))]

    for selector in merged("include_filters") or texts(watch.get("css_filter")):
        if jq := re.match("jq(?:raw)?:", selector):
            found.carry_jq(selector[jq.end() :])
        else:
            found.carry("select", re.sub(r"^json:\s*(?=\w)", "json:$.", selector.replace("xpath1:", "xpath:", 1)))
    found.carry("ignore", *(one.replace("xpath1:", "xpath:", 1) for one in merged("subtractive_selectors")))
    found.carry("ignore_text", *(whole_line(_pattern(one)) for one in merged("ignore_text")))
    lines = [whole_line(f"(?i){literal(one)}") for one in merged("extract_lines_containing")]
    parts = list(map(_pattern, merged("extract_text")))
    found.carry("select_text", *(parts or lines))
    found.lost += ["extract_lines_containing, beside extract_text"] * bool(lines and parts)
    found.carry("ignore_order", bool(watch.get("sort_text_alphabetically")))
    found.narrow_as_there(text_only=True, with_title=False)
    tests = {"MATCHES": merged("trigger_text"), "NOT MATCHES": merged("text_should_not_be_present")}
    either = {test: "|".join(f"(?:{_pattern(one)})" for one in given) for test, given in tests.items() if given}
    found.carry("notify_where", " AND ".join(f"page[text] {test} {quote(one)}" for test, one in either.items()))
    if (processor := watch.get("processor") or "text_json_diff") != "text_json_diff":
        found.lost.append(f"the processor {processor}: prices and stock are read anyway, for --notify-where")


def _pattern(rule: str) -> str:
    """Between slashes it is a regular expression. Case does not count unless that has flags of its own."""
    written = _REGEX.fullmatch(rule)
    return f"(?{written[2] or 'i'}){written[1]}" if written else f"(?i){literal(rule)}"


def _notices(found: Found, watch: dict[str, Any], tags: list[dict[str, Any]], app: dict[str, Any]) -> None:
    heard = [one for one in (watch, *tags, app) if not one.get("notification_muted") and one.get("notification_urls")]
    if heard and not watch.get("notification_muted") and not app.get("all_muted"):
        found.carry("notify", *(url for url in texts(heard[0]["notification_urls"]) if url[0] != "#"))


def _schedule(found: Found, watch: dict[str, Any], requests: dict[str, Any], app: dict[str, Any]) -> str:
    own = watch.get("time_between_check_use_default") is not True and _seconds(watch)
    seconds = own or _seconds(requests) or 3 * 3600
    unit = next(unit for unit, length in _SECONDS.items() if not seconds % length)
    period = f"{seconds // _SECONDS[unit]} {unit.removesuffix('s' * (seconds == _SECONDS[unit]))}"
    limit = mapping((requests if watch.get("time_between_check_use_default") else watch).get("time_schedule_limit"))
    days = {
        day[:3]: mapping(limit[day]) for day in _DAYS if limit.get("enabled") and mapping(limit.get(day)).get("enabled")
    }
    hours = {_hours(day) for day in days.values()}
    if len(hours) != 1:
        found.lost += ["its hours, which differ from day to day"] * bool(hours)
        return period
    zone = limit.get("timezone") or app.get("scheduler_timezone_default") or "UTC"
    return f"{period} {','.join(days)} {hours.pop()} {zone}"


def _seconds(settings: dict[str, Any]) -> int:
    parts = mapping(settings.get("time_between_check")) or {"minutes": settings.get("minutes_between_check")}
    return round(sum(_number(parts.get(unit)) * length for unit, length in _SECONDS.items()))


def _hours(day: dict[str, Any]) -> str:
    start, duration = str(day.get("start_time") or "00:00"), mapping(day.get("duration"))
    hour, _, minute = start.partition(":")
    end = (_number(hour) + _number(duration.get("hours"))) * 60 + _number(minute) + _number(duration.get("minutes"))
    return f"{start}-{end // 60 % 24:02.0f}:{end % 60:02.0f}"


def _number(value: Any) -> float:
    return float(value) if re.fullmatch(r"\d{1,9}(\.\d+)?", str(value)) else 0


def _browser(found: Found, watch: dict[str, Any], app: dict[str, Any]) -> None:
    backend = (
        watch.get("fetch_backend") if watch.get("fetch_backend") not in (None, "system") else app.get("fetch_backend")
    )
    if backend in (None, "html_requests"):
        return
    found.carry("javascript", True)
    steps = []
    for step in map(mapping, watch.get("browser_steps") or ()):
        operation = str(step.get("operation") or "Choose one")
        if operation in _STEPS and ";" not in (value := str(step.get("optional_value") or "")):
            steps.append(_STEPS[operation].format(selector=step.get("selector") or "", value=value))
        elif operation not in ("Choose one", "Goto site"):
            found.lost.append(f"the step {operation}")
    delay = _number(watch.get("webdriver_delay"))
    found.carry("steps", "; ".join(steps + [f"wait {delay:g}"] * bool(delay)))

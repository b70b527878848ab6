"""A backup of changedetection.io. Its files are read in memory, and only those that describe watches."""

import json
import re
import zipfile
import zlib
from collections.abc import Iterator
from fnmatch import fnmatch
from pathlib import Path, PurePosixPath
from typing import Any

from cypher.schedule import WEEKDAYS
from cypher.tokens import quote
from webdelta.importers.convert import SECONDS, ImportedWatch, literal, mapping, number, period, texts, whole_line
from webdelta_errors import WebdeltaError

_STEPS = {
    "Click element": "click {selector}",
    "Enter text in field": "fill {selector} with {value}",
    "Select by label": "fill {selector} with {value}",
    "<select> by option text": "fill {selector} with {value}",
    "Wait for seconds": "wait {value}",
    "Scroll down": "scroll",
}

MAX_READ = 200 * 10**6  # bytes, unpacked
_STORES = ("changedetection.json", "url-watches.json")
_FILES = re.compile(r"(changedetection|url-watches|watch|tag|proxies)\.json|headers(-\w*)?\.txt")
_REGEX = re.compile(r"/(.*)/([a-z]*)", re.IGNORECASE)
_NOT_CARRIED = """
    conditions check_unique_lines remove_duplicate_lines webdriver_js_execute_code notification_body notification_title
    price_change_threshold_percent llm_intent link_to_open ignore_status_codes notification_screenshot
"""


def unpacked(path: Path) -> dict[str, Any]:
    """The backup in the shape of the older releases' `url-watches.json`, with what its other files hold."""
    files: dict[PurePosixPath, Any] = {}
    try:
        with zipfile.ZipFile(path) as backup:
            parts = [part for part in backup.infolist() if _FILES.fullmatch(PurePosixPath(part.filename).name)]
            if sum(part.file_size for part in parts) > MAX_READ:
                raise WebdeltaError(f"Its watches unpack to more than {MAX_READ // 10**6} MB.")
            for part in parts:
                with backup.open(part) as file:
                    name, data = PurePosixPath(part.filename), file.read(part.file_size)
                files[name] = json.loads(data) if name.suffix == ".json" else data.decode(errors="replace")
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, RuntimeError, ValueError) as error:
        raise WebdeltaError(f"This zip file, or a file in it, is damaged: {error}.") from None
    main = next((name for store in _STORES for name in files if name.name == store), PurePosixPath(_STORES[0]))
    whole = mapping(files.get(main))
    watching, tags = (
        {name.parent.name: one for name, one in files.items() if name.name == kind}
        for kind in ("watch.json", "tag.json")
    )
    if not whole and not watching:
        raise WebdeltaError("This zip file is neither a workbook nor a backup of changedetection.io.")
    headers = {
        name.name if name.parent == main.parent else f"{name.parent.name}/{name.name}": text
        for name, text in files.items()
        if name.suffix == ".txt"
    }
    more = {"tags": tags, "header_files": headers, "proxies": files.get(main.with_name("proxies.json"))}
    return whole | more | {"watching": watching or mapping(whole.get("watching"))}


def watches(store: dict[str, Any]) -> Iterator[ImportedWatch]:
    settings = mapping(store.get("settings"))
    app, requests = mapping(settings.get("application")), mapping(settings.get("requests"))
    every_tag = mapping(app.get("tags")) | mapping(store.get("tags"))
    for id, given in mapping(store.get("watching")).items():
        watch, url = mapping(given), str(mapping(given).get("url") or "")
        own = texts(watch.get("tags"))
        tags = [mapping(tag) for key, tag in every_tag.items() if key in own or _matches(mapping(tag), url)]
        found = ImportedWatch(url.removeprefix("source:"), f"changedetection {id}")
        found.paused = bool(watch.get("paused") or app.get("all_paused"))
        found.carry_request(watch.get("method") or "GET", watch.get("body"))
        if re.search("{[{%]", url + "".join(found.settings.get("body", ()))):
            found.refusal = "its address or its body is a template"
        found.carry("title", watch.get("title") or watch.get("page_title"))
        found.carry_groups(texts([tag.get("title") for tag in tags] or str(watch.get("tag") or "").split(",")))
        found.carry("identity", "bytes" if url.startswith("source:") else None)
        found.carry("every", _schedule(found, watch, requests, app))
        _rules(found, watch, tags, app)
        _notices(found, watch, tags, app)
        _requests(found, store, id, tags)
        found.lost += [f"the setting {n}" for n in _NOT_CARRIED.split() if any(one.get(n) for one in (watch, *tags))]
        found.lost += [f"{name} turned off" for name in watch if name.startswith("filter_text_") and not watch[name]]
        yield found


def _requests(found: ImportedWatch, store: dict[str, Any], id: str, tags: list[dict[str, Any]]) -> None:
    """`store` is the whole backup, and `id` the watch's key in it."""
    watch, settings = mapping(store["watching"][id]), mapping(store.get("settings"))
    app, requests = mapping(settings.get("application")), mapping(settings.get("requests"))
    backend = watch.get("fetch_backend")
    backend = str((app.get("fetch_backend") if backend in (None, "system") else backend) or "html_requests")
    agent = mapping(requests.get("default_ua")).get(backend if backend == "html_requests" else "html_webdriver")
    # In the order in which they replace each other there.
    headers = [{"User-Agent": agent}, mapping(watch.get("headers")), mapping(settings.get("headers"))]
    titles = (re.sub(r"[\W_]", "", str(tag.get("title"))).lower() for tag in tags)
    files = ["headers.txt", f"{id}/headers.txt", *(f"headers-{title}.txt" for title in titles)]
    headers += (_header_lines(mapping(store.get("header_files")).get(name)) for name in files)
    found.carry_headers(dict({n.lower(): (n, v) for some in headers for n, v in some.items() if v}.values()))
    if backend == "html_requests":
        found.carry("timeout", requests.get("timeout"))
    else:
        _browser(found, watch, app)
    if backend.startswith("extra_browser_"):
        found.lose_route(f"the remote browser {backend.removeprefix('extra_browser_')}")
    else:
        _proxy(found, watch, requests, mapping(store.get("proxies")))


def _header_lines(file: Any) -> dict[str, str]:
    lines = (line.strip().partition(":") for line in file.splitlines()) if isinstance(file, str) else ()
    return {name.strip(): value.strip() for name, _, value in lines if not name.startswith("#")}


def _proxy(found: ImportedWatch, watch: dict[str, Any], requests: dict[str, Any], in_file: dict[str, Any]) -> None:
    """Carry the watch's own proxy, or else the global one, or else the first. Backups lack `proxies.json`."""
    urls = {name: mapping(proxy).get("url") for name, proxy in in_file.items()}
    extras = requests.get("extra_proxies")
    for proxy in map(mapping, extras if isinstance(extras, list) else ()):
        if proxy.get("proxy_name") and proxy.get("proxy_url"):
            urls[f"ui-0{proxy['proxy_name']}"] = proxy["proxy_url"]
    name = str(watch.get("proxy") or requests.get("proxy") or next(iter(urls), "no-proxy"))
    if urls.get(name):
        found.carry("proxy", urls[name])
    elif name != "no-proxy":
        found.lose_route(f"its proxy {name}, whose address is not in the file")


def _browser(found: ImportedWatch, watch: dict[str, Any], app: dict[str, Any]) -> None:
    found.carry("javascript", True)
    steps = []
    for step in map(mapping, watch.get("browser_steps") or ()):
        operation = str(step.get("operation") or "Choose one")
        if operation in _STEPS and ";" not in (value := str(step.get("optional_value") or "")):
            steps.append(_STEPS[operation].format(selector=step.get("selector") or "", value=value))
        elif operation not in ("Choose one", "Goto site"):
            found.lost.append(f"the step {operation}")
    if delay := number(watch.get("webdriver_delay") or app.get("webdriver_delay")):
        steps.append(f"wait {delay:g}")
    found.carry("steps", "; ".join(steps))


def _matches(tag: dict[str, Any], url: str) -> bool:
    pattern = str(tag.get("url_match_pattern") or "").strip().lower()
    return bool(pattern) and fnmatch(url.lower(), pattern if re.search(r"[*?\[]", pattern) else f"*{pattern}*")


def _rules(found: ImportedWatch, watch: dict[str, Any], tags: list[dict[str, Any]], app: dict[str, Any]) -> None:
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
    if lines and parts:
        found.lost.append("extract_lines_containing, beside extract_text")
    found.carry("ignore_order", bool(watch.get("sort_text_alphabetically")))
    found.narrow_as_there(text_only=not app.get("render_anchor_tag_content"), with_title=False)
    tests = {"MATCHES": merged("trigger_text"), "NOT MATCHES": merged("text_should_not_be_present")}
    either = {test: "|".join(f"(?:{_pattern(one)})" for one in given) for test, given in tests.items() if given}
    found.carry("notify_where", " AND ".join(f"page[text] {test} {quote(one)}" for test, one in either.items()))
    if (processor := watch.get("processor") or "text_json_diff") != "text_json_diff":
        found.lost.append(
            f"the processor {processor}: prices and stock are read anyway, and notices can be filtered by them"
        )


def _pattern(rule: str) -> str:
    """Between slashes it is a regular expression. Case does not count unless that has flags of its own."""
    written = _REGEX.fullmatch(rule)
    return f"(?{written[2] or 'i'}){written[1]}" if written else f"(?i){literal(rule)}"


def _notices(found: ImportedWatch, watch: dict[str, Any], tags: list[dict[str, Any]], app: dict[str, Any]) -> None:
    heard = [one for one in (watch, *tags, app) if not one.get("notification_muted") and one.get("notification_urls")]
    if heard and not watch.get("notification_muted") and not app.get("all_muted"):
        found.carry("notify", *(url for url in texts(heard[0]["notification_urls"]) if url[0] != "#"))


def _schedule(found: ImportedWatch, watch: dict[str, Any], requests: dict[str, Any], app: dict[str, Any]) -> str:
    own = watch.get("time_between_check_use_default") is not True and _seconds(watch)
    every = period(own or _seconds(requests) or 3 * 3600)
    limit = mapping((requests if watch.get("time_between_check_use_default") else watch).get("time_schedule_limit"))
    days = {
        day[:3]: mapping(limit[day])
        for day in WEEKDAYS
        if limit.get("enabled") and mapping(limit.get(day)).get("enabled")
    }
    hours = {_hours(day) for day in days.values()}
    if len(hours) != 1:
        if hours:
            found.lost.append("its hours, which differ from day to day")
        return every
    zone = limit.get("timezone") or app.get("scheduler_timezone_default") or "UTC"
    return f"{every} {','.join(days)} {hours.pop()} {zone}"


def _seconds(settings: dict[str, Any]) -> int:
    parts = mapping(settings.get("time_between_check")) or {"minutes": settings.get("minutes_between_check")}
    return round(sum(number(parts.get(unit)) * length for unit, length in SECONDS.items()))


def _hours(day: dict[str, Any]) -> str:
    start, duration = str(day.get("start_time") or "00:00"), mapping(day.get("duration"))
    hour, _, minute = start.partition(":")
    end = (number(hour) + number(duration.get("hours"))) * 60 + number(minute) + number(duration.get("minutes"))
    return f"{start}-{end // 60 % 24:02.0f}:{end % 60:02.0f}"

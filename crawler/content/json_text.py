"""JSON as lines of text with sorted keys, each of which knows its path."""

import json
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from decimal import Decimal
from typing import Any

from crawler.content.extract import Extract
from crawler.content.text import PREFORMATTED, Line, encodable, words

Path = tuple[str | int, ...]

_START = re.compile(r"\s*(?=[{\[])")
_UNFINISHED_TOKEN = re.compile(r'(?s)(?:"(?:[^"\\]|\\.)*+\\?|[\\\w.+-]*+)\s*')


class _Items(list[Any]):
    """An array that has lost items or been sorted."""

    places: Sequence[int]  # that they had


def is_json_path(selector: str) -> bool:
    return selector.startswith("$")


def find(value: Any, selector: str) -> list[tuple[Path, Any]]:
    import jsonpath  # slow to import

    # The library would read a string as JSON once more.
    data = json.dumps(value) if isinstance(value, str) else value
    return [(tuple(one.parts), one.obj) for one in jsonpath.compile(selector, strict=True).finditer(data)]


def extract_json(value: Any, select: Sequence[str], ignore: Sequence[str], any_order: bool) -> Extract:
    select, ignore = ([one for one in rules if is_json_path(one)] for rules in (select, ignore))
    whole = _extract([((), value)])
    if select or ignore or any_order:
        found = {one: find(value, one) for one in (*select, *ignore)}
        whole.matched = tuple(one for one in found if found[one])
        ignored = {path for one in ignore for path, _ in found[one]}
        chosen = dict(match for one in select for match in found[one]) if select else {(): value}
        kept = [
            (path, _kept(part, path, ignored, any_order))
            for path, part in chosen.items()
            if path not in ignored and not any(path[:n] in chosen or path[:n] in ignored for n in range(len(path)))
        ]
        whole.region = _extract(sorted(kept, key=lambda match: _written(match[1])) if any_order else kept)
        whole.region.ordered = True
    return whole


def lines_of(value: Any, path: Path = ()) -> Iterator[Line]:
    paths: list[str] = []
    _add_paths(value, written_path(path), paths)
    for text, where in zip(_written(value).split("\n"), paths, strict=True):
        yield Line(words(text), 0, (where,))


def written_path(path: Path) -> str:
    return "$" + "".join(map(_step, path))


def members(path: Path, value: dict[str, Any] | list[Any]) -> list[tuple[Path, Any]]:
    """Of an object or an array, each with the path that it has in the whole document."""
    places = value.places if isinstance(value, _Items) else range(len(value))
    steps = value.items() if isinstance(value, dict) else zip(places, value, strict=True)
    return [((*path, step), member) for step, member in steps]


def spelt(value: object, numeric: bool) -> str:
    """For a `numeric` reader, a fraction gets so many decimals that it cannot be taken for thousands."""
    if numeric and isinstance(value, float):
        return f"{Decimal(repr(value)) + Decimal('0.0000'):f}"
    return encodable(value) if isinstance(value, str) else _written(value)


def leniently(text: str, parse_float: Callable[[str], object] = float) -> Any:
    """What a script holds, or None. Pages put line breaks into its strings, and comment marks around it."""
    start = re.search(r"[{\[]", text.replace("<![CDATA[", " " * 9))
    try:
        return (
            json.JSONDecoder(strict=False, parse_float=parse_float).raw_decode(text, start.start())[0]
            if start
            else None
        )
    except (ValueError, RecursionError):
        return None


def ends_early(text: str) -> bool:
    """Whether nothing is wrong with it but its end. It may be several values, one to a line."""
    decoder, place = json.JSONDecoder(strict=False, parse_int=str), 0
    try:
        while start := _START.match(text, place):
            place = decoder.raw_decode(text, start.end())[1]
    except json.JSONDecodeError as error:
        return bool(_UNFINISHED_TOKEN.fullmatch(text, error.pos))
    return False


def _extract(parts: list[tuple[Path, Any]]) -> Extract:
    text = PREFORMATTED + "\n".join(_written(value) for _, value in parts)
    return Extract(text=text, lines=(line for path, value in parts for line in lines_of(value, path)), parts=parts)


def _written(value: Any) -> str:
    return encodable(json.dumps(value, sort_keys=True, indent=0, ensure_ascii=False))


def _add_paths(value: Any, path: str, paths: list[str]) -> None:
    """One for each line that `_written` gives."""
    paths.append(path)
    if value and isinstance(value, dict | list):
        places = value.places if isinstance(value, _Items) else range(len(value))
        for step, item in sorted(value.items()) if isinstance(value, dict) else zip(places, value, strict=True):
            _add_paths(item, path + _step(step), paths)
        paths.append(path)


def _step(step: str | int) -> str:
    if isinstance(step, int):
        return f"[{step}]"
    return f".{step}" if step.isidentifier() else f"[{_written(step)}]"


def _kept(value: Any, path: Path, ignored: Collection[Path], any_order: bool) -> Any:
    if not isinstance(value, dict | list):
        return value
    steps = value.keys() if isinstance(value, dict) else range(len(value))
    kept = {n: _kept(value[n], (*path, n), ignored, any_order) for n in steps if (*path, n) not in ignored}
    if isinstance(value, dict):
        return kept
    places = sorted(kept, key=lambda place: json.dumps(kept[place], sort_keys=True)) if any_order else list(kept)
    items = _Items(kept[place] for place in places)
    items.places = places
    return items

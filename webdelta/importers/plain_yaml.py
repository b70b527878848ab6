"""YAML as texts, lists and mappings that know their lines. Nothing else is built, so `no` and `1.10` stay as typed."""

from typing import Any

import yaml

from webdelta_errors import WebdeltaError
from webdelta_errors.remedies import Remedy

MAX_DEPTH = 30
MAX_VALUES = 2_000_000  # with each alias counted in full
_CORE_TAG = "tag:yaml.org,2002:"
_PLAIN_TAGS = (None, "!", *(_CORE_TAG + name for name in ("str", "int", "float", "bool", "null", "seq", "map", "set")))


class LineError(WebdeltaError):
    """A mistake on one line of a file."""

    def __init__(self, line: int, problem: str, *remedies: Remedy) -> None:
        super().__init__(f"Line {line}: {problem}", *remedies)


class Text(str):
    """A YAML scalar, as it was typed, with its line."""

    line = 0
    is_null = False

    def __bool__(self) -> bool:
        return not self.is_null and len(self) > 0


class Items(list[Any]):
    """A YAML sequence, with its line."""

    line = 0


class Fields(dict[Text, Any]):
    """A YAML mapping, with its line."""

    line = 0


def documents(text: str) -> list[Any]:
    try:
        reader = _Reader(text)
        starts = (event for event in reader.events if isinstance(event, yaml.DocumentStartEvent))
        return [found for _ in starts if (found := reader.value(next(reader.events), 0))]
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        began = (
            f", {error.context} from line {error.context_mark.line + 1}" if error.context and error.context_mark else ""
        )
        raise LineError(mark.line + 1 if mark else 1, f"this is not YAML: {error.problem}{began}.") from None
    except yaml.reader.ReaderError as error:
        raise LineError(text.encode()[: error.position].count(b"\n") + 1, "it holds a control character.") from None


class _Reader:
    def __init__(self, text: str) -> None:
        self.events: Any = yaml.parse(text, yaml.CSafeLoader)
        self._anchors: dict[str, tuple[Any, int]] = {}
        self._count = 0

    def value(self, event: Any, depth: int) -> Any:
        line, before = event.start_mark.line + 1, self._count
        found: Any
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                raise LineError(line, f"nothing is named &{event.anchor}. Put a text that starts with * in quotes.")
            found, size = self._anchors[str(event.anchor)]
            self._spend(size, depth, line)
            return found
        if event.tag not in _PLAIN_TAGS:
            raise LineError(line, f"the tag {event.tag[:80]} is not allowed. Only texts, lists and mappings are.")
        self._spend(1, depth, line)
        if isinstance(event, yaml.ScalarEvent):
            found = Text(event.value)
            found.is_null = not event.style and event.value in ("", "~", "null", "Null", "NULL")
        else:
            inner = []
            while not isinstance(one := next(self.events), yaml.CollectionEndEvent):
                inner.append(self.value(one, depth + 1))
            found = Items(inner) if isinstance(event, yaml.SequenceStartEvent) else _fields(inner)
        found.line = line
        if event.anchor:
            self._anchors[event.anchor] = found, self._count - before
        return found

    def _spend(self, values: int, depth: int, line: int) -> None:
        self._count += values
        if self._count > MAX_VALUES or depth > MAX_DEPTH:
            raise LineError(
                line, f"the file holds more than {MAX_VALUES:,} values, or nests them over {MAX_DEPTH} deep."
            )


def _fields(inner: list[Any]) -> Fields:
    own, merged = Fields(), Fields()
    for key, value in zip(inner[::2], inner[1::2], strict=True):
        if not isinstance(key, Text):
            raise LineError(key.line, "a name is expected before the colon. Put a text with brackets in quotes.")
        if key in own:
            raise LineError(key.line, f"{key[:80]} stands here for the second time.")
        if key == "<<":
            for other in reversed(value) if isinstance(value, Items) else [value]:
                merged.update(other if isinstance(other, Fields) else {})
        else:
            own[key] = value
    return Fields(merged | own)

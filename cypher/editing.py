"""Write settings into a query's text, leaving the rest as its author wrote it."""

from collections.abc import Mapping, Sequence

from cypher.errors import SettingError
from cypher.parser import clean, setting_name
from cypher.settings import SETTINGS, repeats, setting_line
from cypher.syntax import read_statements
from cypher.tokens import Tokens


def with_settings(text: str, settings: Mapping[str, Sequence[object]]) -> str:
    """A setting that repeats gains the values; any other takes the new one."""
    text = clean(text)
    for name, values in settings.items():
        for value in values:
            line = setting_line(name, checked(name, value))
            spans = [s.span for s in read_statements(Tokens(text)).settings if setting_name(s) == name]
            if repeats(name) or not spans:
                text = f"{text.rstrip()}\n{line}\n"
                continue
            for start, end in reversed(spans):
                text = text[:start] + line.removeprefix("COUPLING_QUERY::") + text[end:]
    return text


def checked(name: str, value: object) -> object:
    try:
        if not str(value).isprintable():
            raise SettingError("The value holds a line break or another control character.")
        return SETTINGS[name].read(str(value))
    except SettingError as error:
        raise SettingError(f"{name}: {error}") from None

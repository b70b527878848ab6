"""Read and check the value of each kind of setting. `--help` loads this, so heavy imports wait."""

import re
import unicodedata
from collections.abc import Callable

from cypher.addresses import check_url
from cypher.errors import SettingError, suggestion
from cypher.schedule import parse_period, parse_schedule
from cypher.steps import parse_steps

MAX_HOPS = 100
IDENTITIES = ("content", "last-modified", "bytes")
PARTS = ("meta", "images", "forms")
SECRET = re.compile(r"\b(env|secret):([A-Za-z_][\w-]*)")

_SIZE_UNITS = {"": 1, "b": 1, "kb": 10**3, "mb": 10**6, "gb": 10**9, "kib": 2**10, "mib": 2**20, "gib": 2**30}
_SENSITIVE = re.compile("auth|cookie|token|key|secret|password|session", re.IGNORECASE)
_PASSWORD = re.compile(r"pass(?!port|enger)|pwd|secret|token|^p$", re.IGNORECASE)
NOT_HERE = "A secret does not belong in a query. Put it in an environment variable and write env:NAME."


def text(value: str) -> str:
    if not value.strip():
        raise SettingError("The value is empty.")
    return value.strip()


def method(value: str) -> str:
    if value.strip().upper() not in ("GET", "POST"):
        raise SettingError("A watch only reads, so the method is GET or POST.")
    return value.strip().upper()


def sentence(value: str) -> str:
    if len(value) > 1000:
        raise SettingError(f"It holds up to 1,000 characters, and this has {len(value):,}.")
    return text(value)


def template(value: str) -> str:
    if len(value) > 5000:
        raise SettingError(f"It holds up to 5,000 characters, and this has {len(value):,}.")
    return text(value)


def short_text(value: str) -> str:
    if len(value) > 200:
        raise SettingError(f"It holds up to 200 characters, and this has {len(value):,}.")
    return unicodedata.normalize("NFC", " ".join(text(value).split()))


def count(least: int, most: int = 10**9) -> Callable[[str], int]:
    def read(value: str) -> int:
        digits = re.sub(r"[,_ ](?=\d{3}\b)", "", value.strip())
        if not re.fullmatch(r"\d{1,10}", digits) or not least <= int(digits) <= most:
            raise SettingError(f"Expected a whole number from {least} to {most:,}, not {value[:40]}.")
        return int(digits)

    return read


def seconds(least: float) -> Callable[[str], float]:
    def read(value: str) -> float:
        found = re.fullmatch(r"(\d*\.?\d+)\s*(?:s|seconds?)?", value.strip())
        if not found or not least <= float(found[1]) <= 3600:
            raise SettingError(f"Expected seconds, from {least} to 3600, not {value[:40]}.")
        return float(found[1])

    return read


def size(value: str) -> int:
    found = re.fullmatch(r"(\d{1,15}(?:\.\d+)?)\s*([a-z]*)", value.strip().lower())
    if not found or found[2] not in _SIZE_UNITS:
        raise SettingError(f'Expected a size such as 5000 or "20 MB", not {value[:40]}.')
    return int(float(found[1]) * _SIZE_UNITS[found[2]])


def switch(value: str) -> bool:
    word = value.strip().lower()
    if word not in ("true", "yes", "on", "false", "no", "off"):
        raise SettingError(f"Expected true or false, not {value[:40]}.")
    return word in ("true", "yes", "on")


def identity(value: str) -> str:
    if (mode := value.strip().lower()) not in IDENTITIES:
        raise SettingError(f"The identities are {', '.join(IDENTITIES)}.{suggestion(mode, IDENTITIES)}")
    return mode


def alert(value: str) -> str:
    if (level := value.strip().lower()) not in ("major", "all"):
        raise SettingError(f"Expected major or all, not {value[:40]}.")
    return level


def schedule(value: str) -> str:
    parse_schedule(value)
    return " ".join(value.split())


def time_of_day(value: str) -> str:
    if not parse_schedule(value).is_fixed:
        raise SettingError('Give a time of day, as in "daily 08:00" or "monday 08:00 Europe/Berlin".')
    return schedule(value)


def retention(value: str) -> str:
    if not re.fullmatch(r"[1-9]\d{0,8}", value.strip()) and not parse_period(value):
        raise SettingError(f'Expected a number of snapshots from 1, or a period such as "90 days", not {value[:40]}.')
    return " ".join(value.split())


def parts(value: str) -> str:
    named = value.lower().replace(",", " ").split()
    for part in named or [""]:
        if part not in PARTS:
            raise SettingError(f"The parts are {', '.join(PARTS)}.{suggestion(part, PARTS)}")
    return ",".join(dict.fromkeys(named))


def percent(value: str) -> float:
    found = re.fullmatch(r"(\d*[.,]?\d+)\s*%?", value.strip())
    if not found or (share := float(found[1].replace(",", "."))) >= 100:
        raise SettingError(f"Expected a percentage below 100, such as 0.5, not {value[:40]}.")
    return share


def steps(value: str) -> str:
    if any(
        step.text and _PASSWORD.search(step.selector) and not SECRET.search(step.text) for step in parse_steps(value)
    ):
        raise SettingError(NOT_HERE)
    return text(value)


def form_field(value: str) -> str:
    name, equals, content = value.partition("=")
    if not equals or not name.strip():
        raise SettingError('Write a field as "name=value".')
    if _PASSWORD.search(name) and not SECRET.search(content):
        raise SettingError(NOT_HERE)
    return f"{name.strip()}={content.strip()}"


def address(value: str) -> str:
    return text(value) if value.strip().startswith("/") else check_url(value)


def pattern(value: str) -> str:
    from cypher.regex import regex

    regex(value)
    return value


def host(value: str) -> str:
    from ada_url import URL

    name = re.sub(r"(?i)^https?://|/$", "", value.strip())
    wildcard = "*." if name.startswith("*.") else ""
    try:
        url = URL("http://" + name.removeprefix(wildcard))
        if url.href == f"http://{url.host}/" and (name == "*" or "*" not in url.host):
            return wildcard + url.host
    except ValueError:
        pass
    raise SettingError(f'"{value}" is not a host. Write example.com, example.com:8080 or *.example.com.')


def url_pattern(value: str) -> str:
    pattern = text(value)
    if not re.match(r"(?i)[*/]|https?\*?://|http\*|[^/?=]*(?:\*|[.:][^/?=]*/)", pattern):
        shown = pattern[:80]
        raise SettingError(f'"{shown}" would match no URL. A pattern covers all of one, so write "*{shown}*".')
    return pattern


def header_value(value: str) -> str:
    if not re.fullmatch(r"[ -~\xa0-\xff]*", value):
        raise SettingError("A header holds only printable Latin-1 characters.")
    return value.strip()


def is_credential(header: str) -> bool:
    return bool(_SENSITIVE.search(header.partition(":")[0]))


def header(value: str) -> str:
    name, colon, content = value.partition(":")
    if not colon or not re.fullmatch(r"[A-Za-z0-9!#$%&'*+.^_`|~-]+", name.strip()):
        raise SettingError('Write a header as "Name: value".')
    if is_credential(value) and not SECRET.search(content):
        raise SettingError(NOT_HERE)
    return f"{name.strip()}: {header_value(content)}"


def secret(value: str) -> str:
    if not SECRET.search(value):
        raise SettingError(NOT_HERE)
    return value.strip()


def proxy(value: str) -> str:
    if SECRET.fullmatch(value.strip()):
        return value.strip()
    if "@" in value:
        raise SettingError(NOT_HERE)
    if not re.fullmatch(r"https?://[^\s/]+/?", value.strip()):
        raise SettingError("Write a proxy as http://host:port, or as env:NAME.")
    return value.strip()

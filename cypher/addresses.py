"""Check a URL that a user has typed. `--help` loads this, so heavy imports wait."""

import re

from cypher.errors import SettingError
from webdelta_errors.remedies import RunCommand


def has_scheme(url: str) -> bool:
    """`localhost:8000/x` has none, although it parses as if it had."""
    return bool(re.match(r"[A-Za-z][A-Za-z0-9+.-]*:(?!\d+(?:[/?#]|$))", url))


def check_url(value: str) -> str:
    from ada_url import URL

    value = re.sub(r"[\t\n\r]", "", value).strip()  # as a browser does
    try:
        url = URL(value if has_scheme(value) else f"https://{value.removeprefix('//')}")
    except ValueError:
        raise SettingError(f'"{value[:200]}" is not a URL.') from None
    if url.protocol not in ("http:", "https:") and (
        mistyped := re.fullmatch(r"(?i)h?t{1,3}p{1,2}s{0,2}:/*(.+)", value)
    ):
        raise SettingError(f'"{value[:200]}" starts in no way that a URL does. Write https://{mistyped[1][:200]}')
    if url.protocol not in ("http:", "https:") or re.match(r"/[^/]|\.|\\", value):
        raise SettingError(
            "Only http and https URLs are read.", RunCommand("read files", ("snapshot", "NAME", "--from", "FOLDER"))
        )
    if url.username or url.password:
        raise SettingError("A password does not belong in a URL. Use the setting basic_auth.")
    # A browser takes any number of slashes after the scheme.
    return re.sub(r"(?i)^(https?:)[/\\]*", r"\1//", value) if has_scheme(value) else value.removeprefix("//")

"""Check a selector: CSS, XPath 1.0 or JSONPath. `--help` loads this, so heavy imports wait."""

import re

from cypher.addresses import check_url
from cypher.errors import SettingError

_NAMED = re.compile(r"(?i)(css|xpath1?|json|jsonpath):(?!:)\s*(?=\S)")
_ON_PAGE = re.compile(r"(?s)page:(https?://\S+)\s+(.+)")
_XPATH = re.compile(r"[/(]|\.\.?/|[a-z][a-z-]*\(")


def selector(value: str) -> str:
    """As it is stored, its first character says which it is: `$` for JSONPath, and `/` or `(` for XPath."""
    text = value.strip()
    named = _NAMED.match(text)
    language, text = (named[1].lower(), text[named.end() :]) if named else ("", text)
    if not text:
        raise SettingError("The value is empty.")
    if language.startswith("json") or text[0] == "$":
        _check_json_path(text)
    elif language.startswith("xpath") or _XPATH.match(text):
        _check_xpath(text)
        return text if text[0] in "/(" else f"({text})"
    else:
        _check_css(text)
    return text


def page_selector(value: str) -> str:
    """A selector, which `page:URL` before it may keep to one page."""
    url, rest = scope_of(value.strip())
    return on_page(check_url(url), selector(rest)) if url else selector(value)


def on_page(url: str, selector: str) -> str:
    return f"page:{url} {selector}"


def scope_of(rule: str) -> tuple[str, str]:
    """The page that a rule is kept to, if any, and its selector."""
    found = _ON_PAGE.fullmatch(rule)
    return (found[1], found[2]) if found else ("", rule)


def _check_css(text: str) -> None:
    from selectolax.lexbor import LexborHTMLParser, SelectolaxError

    try:
        LexborHTMLParser("").css(text)
    except SelectolaxError:
        raise SettingError(f'"{text}" is not a CSS selector. An XPath starts with /, and a JSONPath with $.') from None


def _check_xpath(text: str) -> None:
    from elementpath import ElementPathError, XPath1Parser

    # What a prefix stands for is up to each document.
    parser = XPath1Parser({prefix: f"urn:{prefix}" for prefix in re.findall(r"([^\W\d][\w.-]*):(?!:)", text)})
    try:
        # The library takes no step after a bracket, so it is shown a union there, which has the same positions.
        variables = [
            token for token in parser.parse(re.sub(r"(?<=\))(\s*)/", r"\1|", text)).iter() if token.symbol == "$"
        ]
    except ElementPathError as error:
        at = error.token.span[0] if error.token is not None and error.token.symbol != "(end)" else len(text)
        raise _mistake(text, "an XPath 1.0", at, error.message) from None
    except RecursionError:
        raise _mistake(text, "an XPath 1.0", 0, "it is nested too deeply") from None
    if variables:
        raise _mistake(text, "an XPath 1.0", variables[0].span[0], "there are no variables")


def _check_json_path(text: str) -> None:
    import jsonpath

    try:
        jsonpath.compile(text, strict=True)
    except jsonpath.JSONPathError as error:
        at = error.token.index if error.token and error.token.index >= 0 else len(text)
        hint = ". Write a name with such a character as ['a-name']" if text[at : at + 1] in ("-", "@", ":") else ""
        raise _mistake(text, "a JSONPath", at, f"{error.message}{hint}") from None
    except RecursionError:
        raise _mistake(text, "a JSONPath", 0, "it is nested too deeply") from None


def _mistake(text: str, what: str, at: int, problem: str) -> SettingError:
    return SettingError(f'"{text[:200]}" is not {what}: at position {at + 1}, {problem}.')

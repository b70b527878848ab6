"""What Chromium does on a page before it is read: `click .more; fill #q with kettle; wait .results; scroll`."""

import re
from typing import NamedTuple

from cypher.errors import SettingError, suggestion
from cypher.selectors import selector

MAX_STEPS = 20
MAX_WAIT = 30  # seconds
VERBS = ("click", "fill", "wait", "scroll")

_STEP = re.compile(r"""(?:"[^"]*"|(?<!\w)'[^']*'|[^;])+""")
_SECONDS = re.compile(r"(\d*\.?\d+)\s*(?:s|seconds?)?")


class BrowserStep(NamedTuple):
    """One action in the browser."""

    verb: str
    selector: str = ""
    text: str = ""  # to fill in, or the seconds to wait


def parse_steps(text: str) -> list[BrowserStep]:
    written = [part.strip() for part in _STEP.findall(text) if part.strip()]
    if len(written) > MAX_STEPS:
        raise SettingError(f"There may be {MAX_STEPS} steps, and these are {len(written)}.")
    steps = []
    for number, one in enumerate(written, 1):
        try:
            steps.append(_step(one))
        except SettingError as error:
            raise SettingError(f"Step {number}: {error.cause}", *error.remedies) from None
    return steps


def _step(written: str) -> BrowserStep:
    verb, _, rest = written.partition(" ")
    verb, rest, text = verb.lower(), rest.strip(), ""
    if verb not in VERBS:
        raise SettingError(f"A step is {', '.join(VERBS)}, not {verb[:40]}.{suggestion(verb, VERBS)}")
    if verb == "scroll" and not rest:
        return BrowserStep(verb)
    if verb == "wait" and (seconds := _SECONDS.fullmatch(rest)):
        if float(seconds[1]) > MAX_WAIT:
            raise SettingError(f"It waits up to {MAX_WAIT} seconds.")
        return BrowserStep(verb, text=seconds[1])
    if verb == "fill":
        rest, said, text = f"{rest} ".partition(" with ")
        if not said:
            raise SettingError("Write it as fill SELECTOR with TEXT.")
        text = text.strip()
        text = text[1:-1] if len(text) > 1 and text[0] == text[-1] and text[0] in "\"'" else text
    if not rest or (rest := selector(rest))[0] == "$":
        raise SettingError(f"{verb} takes a CSS selector or an XPath.")
    return BrowserStep(verb, rest, text)

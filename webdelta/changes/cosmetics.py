"""Differences in text and in addresses that cannot alter their meaning."""

import re
from collections.abc import Set
from itertools import accumulate, zip_longest

_SAME = str.maketrans(
    dict.fromkeys("‘’‚‛ʼ", "'") | dict.fromkeys("“”„‟«»", '"') | dict.fromkeys("‐‑‒–—―−", "-") | {"…": "..."}
)
_IN_GUILLEMETS = re.compile(r"(?<=«) | (?=»)")
# A space can carry meaning between words, in a number, or before a sign or an option. These cannot.
_SPACING = re.compile(
    r" (?=[,.;:!?)\]]+(?: |$))"
    r"|(?<=[(\[]) "
    r"|(?<=\d) (?=%)"
    r"|(?<=[^\W\d][,;:!?]) (?=[^\W\d])"
    r"|(?<=[^\W\d]{2}\.) (?=[A-Z])"
    r"|(?<=[\u3000-\u30ff\u4e00-\u9fff\uff01-\uff0f]) (?=\D)| (?=[\u3000-\u30ff\u4e00-\u9fff\uff01-\uff0f])"
)
_DASH = re.compile(r"(?<=[^\W\d]) - (?=[^\W\d])")

_BUSTING = re.compile(r"(?i)_|cb|cache_?bust(?:er|ing)?|no_?cache")
_SIGNING = re.compile(r"(?i)x-(?:amz|goog)-(?!version).*|sig|signature|hmac|_?(?:wp)?nonce|sectok|_?csrf.*|_token")
_BESIDE_SIGNATURE = re.compile(r"(?i)exp|expires|policy|key-pair-id|awsaccesskeyid|googleaccessid|s[ept]|sv|sk[a-z]+")
# After a file's name these only defeat caches. After a script's they pick the video, or the topic.
_ON_A_FILE = re.compile(r"(?i)v|ver|t|ts|time|timestamp|hash|h|token|[0-9a-f]{6,}")
_FILE = re.compile(r"(?i)[^/]/[^/]+\.(?:pdf|css|js|png|jpe?g|gif|svg|webp|ico|zip|gz|docx?|xlsx?|pptx?|csv|mp[34])$")


def read_alike(old: list[str], new: list[str]) -> bool:
    """Whether two runs of lines differ only in typography, and in where their lines break."""
    letters = (filter(_is_letter, "".join(side)) for side in (old, new))
    if any(a != b for a, b in zip_longest(*letters)):
        return False
    (text, spaces, breaks), (new_text, new_spaces, new_breaks) = _gaps(old), _gaps(new)
    if text != new_text:
        return False
    # Two inline elements that become blocks gain a gap that their style sheet gave them before.
    for gap in (spaces | breaks) ^ (new_spaces | new_breaks):
        if gap in spaces or gap in new_spaces or (0 < gap < len(text) and text[gap - 1 : gap + 1].isdigit()):
            return False
    return True


def recased(old: Set[tuple[str, str]], new: Set[tuple[str, str]]) -> dict[str, str]:
    """Of the links that keep their target, and their label but for its capitals: the new label, by the old."""
    fresh = {(target, label.casefold()): label for target, label in new - old}
    return {label: fresh[key] for target, label in old - new if (key := (target, label.casefold())) in fresh}


def _is_letter(character: str) -> bool:
    return character.isalnum() and character != "ʼ"


def _gaps(lines: list[str]) -> tuple[str, set[int], set[int]]:
    """The plain text without spaces, and the offsets at which it had spaces and line breaks."""
    words = [_plain_text(line).split(" ") for line in lines]
    breaks = set(accumulate(sum(map(len, line)) for line in words))
    ends = set(accumulate(len(word) for line in words for word in line))
    return "".join(map("".join, words)), ends - breaks, breaks


def _plain_text(text: str) -> str:
    text = _IN_GUILLEMETS.sub("", text).translate(_SAME)
    # Twice, since the space after a colon is known by the letter before it.
    return _SPACING.sub("", _SPACING.sub("", _DASH.sub("-", text)))


def plain_address(url: str) -> str:
    path, _, query = url.partition("?")
    if not query:
        return path
    parameters = [(parameter.partition("=")[0], parameter) for parameter in query.split("&")]
    noise = [_BUSTING, _SIGNING]
    if any(_SIGNING.fullmatch(name) for name, _ in parameters):
        noise.append(_BESIDE_SIGNATURE)
    if _FILE.search(path):
        noise.append(_ON_A_FILE)
    kept = [whole for name, whole in parameters if not any(pattern.fullmatch(name) for pattern in noise)]
    return f"{path}?{'&'.join(kept)}" if kept else path

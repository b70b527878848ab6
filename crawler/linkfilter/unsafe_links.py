"""What a link gives away before it is followed: that it acts, or that it is only another view of a page.

A word alone decides little, because manuals have pages called `logout`, `delete` and `print`. So where
it stands counts: in a parameter, beside an id, as the whole label, or under `/docs/`.
"""

import re
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from typing import Literal
from urllib.parse import unquote, unquote_plus

from crawler.linkfilter import vocabulary as words
from crawler.linkfilter.vocabulary import plain
from crawler.urls import TOKEN, host_of, origin_of, pairs_of, path_of, with_pairs

# What a page's anchors say of one target. The outline keeps these beside the link variables that it fails.
ASKED, SIGNS_OUT, ACTS, VIEW, NOFOLLOW, TITLED = "+", "!out", "!acts", "!view", "!nofollow", "!titled"

Kind = Literal["acts", "view", "generated", "nofollow", "excluded", "trap"]

_STATIC = re.compile(r"(?i)\.(?:x?html?|md|txt|pdf|xml|json)$")
_SCRIPT = re.compile(r"(?i)\.(?:php\d?|aspx?|ashx|jsp|do|action|cgi|pl|cfm)$")
_ID = re.compile(r"(?i)\d+|[\da-f-]{16,}")
_PARTS = re.compile(r"[A-Z]?[^\W_A-Z]+|[A-Z]+")
_APACHE_SORT = re.compile(r"C=[NMSD](;O=[AD])?|O=[AD]")
_LABELS = {
    **dict.fromkeys(words.VIEW_LABELS, VIEW),
    **dict.fromkeys(words.ACTS, ACTS),
    **dict.fromkeys(words.SIGN_OUT, SIGNS_OUT),
}
_VERBS = words.SIGN_OUT | words.ACTS
# As the value of `view` or `show`, these two are as often sections of a site.
_PLAIN_VIEWS = words.VIEWS - {"history", "info"}


@dataclass(frozen=True, slots=True)
class Objection:
    """Why a link should not be followed."""

    kind: Kind
    without: str  # the URL less the part that gave it away


def marks_of(target: str, label: str, rel: str) -> list[str]:
    word = plain(label)
    marks = [_LABELS[word]] if word in _LABELS else []
    if "nofollow" in rel:
        marks.append(NOFOLLOW)
    # "How to log out" is a title. Only a URL with a suspect word in it needs to be told so.
    if not marks and " " in label and not target.endswith(".html") and _mentions_verb(target):
        marks.append(TITLED)
    return marks


class LinkRules:
    """Judges a link by its URL and label, under one watch's `exclude` and `include` patterns.

    `asks` says whether the watch's query names a URL for what sets it apart from another.
    """

    def __init__(
        self, exclude: Iterable[str], include: Iterable[str], signed_in: bool, asks: Callable[[str, str], bool]
    ) -> None:
        self.signed_in = signed_in
        self._excluded = _matcher(exclude)
        self.includes = _matcher(include)
        self._asks = asks

    def objection(self, url: str, marks: Collection[str] = (), source: str = "") -> Objection | None:
        if self.includes(url):
            return None
        if self._excluded(url):
            return Objection("excluded", url)
        if url.endswith(".html") and "?" not in url and not marks and not self.signed_in:
            return None  # a short cut, for most links of a large site
        found = self._acts(url, marks) or _shows_view(url, marks, source) or self._not_to_follow(url, marks)
        return None if found and self.wanted(url, found.without, marks) else found

    def wanted(self, url: str, without: str, marks: Collection[str] = ()) -> bool:
        """Whether the user has let it in, whatever it looks like."""
        return ASKED in marks or self.includes(url) or self._asks(url, without)

    def forbids(self, url: str) -> bool:
        """Whether a redirect or a script's request must not go there. Only its address is known."""
        found = self.objection(url)
        return found is not None and found.kind != "view"

    def _acts(self, url: str, marks: Collection[str]) -> Objection | None:
        pairs = pairs_of(url)
        if acting := [pair for pair in pairs if _pair_acts(pair, marks)]:
            return Objection("acts", with_pairs(url, [pair for pair in pairs if pair not in acting]))
        steps = unquote(path_of(url)).strip("/").split("/")
        index = _acting_step(steps, marks, bool(pairs))
        labelled = SIGNS_OUT in marks or ACTS in marks
        if (index is None and not labelled) or self._tells_of_it(url, steps, marks):
            return None
        others = ["-" if at == index else step for at, step in enumerate(steps)]
        return Objection("acts", url if index is None else f"{origin_of(url)}/{'/'.join(others)}")

    def _tells_of_it(self, url: str, steps: list[str], marks: Collection[str]) -> bool:
        """Whether this is a page about the action. With a session to lose, that takes more."""
        if NOFOLLOW in marks or (_SCRIPT.search(steps[-1]) is not None and not _names_article(url)):
            return False
        if self.signed_in and SIGNS_OUT in marks:
            return False
        if "?" in url:
            return _names_article(url) and SIGNS_OUT not in marks
        if _STATIC.search(steps[-1]):
            risky = self.signed_in and plain(_STATIC.sub("", steps[-1])) in words.SIGN_OUT
            return not risky or _in_manual(url, steps)
        if any(map(_ID.fullmatch, steps[-2:])):
            return False
        cautious = self.signed_in and ACTS in marks
        return not cautious and _in_manual(url, steps)

    def _not_to_follow(self, url: str, marks: Collection[str]) -> Objection | None:
        """Sites also put `nofollow` on ordinary links, so it takes a parameter or a session as well."""
        if NOFOLLOW in marks and (self.signed_in or not all(map(is_paging, pairs_of(url)))):
            return Objection("nofollow", url.partition("?")[0])
        return None


def is_paging(pair: str) -> bool:
    key, value = _read(pair)
    return key in words.PAGING_KEYS and (value.isdigit() or key not in words.NAMING_KEYS)


def unsorted(url: str) -> str:
    """The same listing in the site's own order."""
    pairs = pairs_of(url)
    sorts = any(_read(pair)[0] in words.SORT_KEYS for pair in pairs)

    def orders(pair: str) -> bool:
        key, value = _read(pair)
        if key in ("asc", "desc"):
            return sorts or value in ("0", "1")
        if key in words.DIRECTION_KEYS:  # `order=1207` and `dir=docs` name pages
            return sorts or value in ("asc", "desc") or (key == "order" and value.isalpha())
        return key in words.SORT_KEYS or _APACHE_SORT.fullmatch(pair) is not None

    return with_pairs(url, [pair for pair in pairs if not orders(pair)])


def _read(pair: str) -> tuple[str, str]:
    key, _, value = unquote_plus(pair).partition("=")
    return plain(key), plain(value)


def _pair_acts(pair: str, marks: Collection[str]) -> bool:
    key, value = _read(pair)
    if key in _VERBS or key in words.ACTING_KEYS or TOKEN.match(pair):
        return True
    if key in words.ACTION_KEYS:
        parts = _parts(pair.partition("=")[2])
        return value in _VERBS or value in words.COMMANDS or not _VERBS.isdisjoint(parts)
    last = plain(re.split(r"[/:.]", unquote(pair))[-1])  # as in `route=account/logout`
    return TITLED not in marks and not words.SIGN_OUT.isdisjoint((value, last))


def _acting_step(steps: list[str], marks: Collection[str], has_query: bool) -> int | None:
    """Which step of the path names an action."""
    last = len(steps) - 1
    for index, step in enumerate(steps):
        word = plain(_STATIC.sub("", _SCRIPT.sub("", step)).rpartition(":")[2])
        by_id = any(map(_ID.fullmatch, steps[max(index - 1, 0) : index + 2]))
        if word in words.SIGN_OUT and index >= last - 1:
            return index
        if word in words.ACTS and (index == last or by_id or NOFOLLOW in marks or _is_secret(steps[index + 1])):
            return index
        in_cart = index > 0 and plain(steps[index - 1]) in ("cart", "basket")
        if word in words.COMMANDS and (in_cart or (by_id and index == last and word not in ("new", "update"))):
            return index
        if index == last and (has_query or _SCRIPT.search(step)) and TITLED not in marks:
            return index if not _VERBS.isdisjoint(_parts(step)[:3]) else None
    return None


def _is_secret(step: str) -> bool:
    """Whether it is a long run of letters and digits, as in the links of a newsletter, and not words with dashes."""
    return any(len(run) >= 12 and not run.isalpha() for run in re.findall(r"[A-Za-z\d]+", step))


def _shows_view(url: str, marks: Collection[str], source: str) -> Objection | None:
    pairs = pairs_of(url)
    if viewing := [pair for pair in pairs if _pair_views(pair)]:
        return Objection("view", with_pairs(url, [pair for pair in pairs if pair not in viewing]))
    if pairs and (listing := unsorted(url)) != url and listing == unsorted(source):
        return Objection("view", listing)
    if VIEW in marks:
        return Objection("view", url)
    steps = unquote(path_of(url)).strip("/").split("/")
    others = [step for step in steps if plain(step) not in words.PRINTS]
    if others and others != steps and source and not _in_manual(url, steps):
        of_source = others == unquote(path_of(source)).strip("/").split("/")
        if of_source or (_ID.fullmatch(others[-1]) and steps[-1] != others[-1]):
            return Objection("view", source)
    return None


def _pair_views(pair: str) -> bool:
    key, value = _read(pair)
    if key in words.VIEW_KEYS:
        return value not in ("0", "no", "false")
    if key in words.ACTION_KEYS:
        return value in words.VIEWS or value.startswith("export")
    return key in words.VIEW_NAMING_KEYS and value in _PLAIN_VIEWS


def _names_article(url: str) -> bool:
    """Whether the query only names an article about an action, as `doku.php?id=delete` does."""
    pairs = pairs_of(url)
    return len(pairs) == 1 and _read(pairs[0])[0] in words.NAMING_KEYS and _read(pairs[0])[1] in _VERBS


def _in_manual(url: str, steps: list[str]) -> bool:
    return not words.MANUALS.isdisjoint(map(plain, [host_of(url).partition(".")[0], *steps[:-1]]))


def _parts(name: str) -> list[str]:
    return [plain(part) for part in _PARTS.findall(unquote(name))]


def _mentions_verb(url: str) -> bool:
    name = url.rstrip("/").rpartition("/")[2]
    return not _VERBS.isdisjoint([*_parts(name), plain(name.rpartition("=")[2])])


def _matcher(patterns: Iterable[str]) -> Callable[[str], bool]:
    """A pattern covers the whole URL. It may leave out the scheme, or start at the path."""
    split = [unquote(pattern).casefold().split("*") for pattern in patterns]

    def matches(url: str) -> bool:
        forms = (url, url.partition("://")[2], url[len(origin_of(url)) :])
        return any(_fits(unquote(form).casefold(), pieces) for form in forms for pieces in split)

    return matches if split else lambda url: False


def _fits(text: str, pieces: list[str]) -> bool:
    """Without a regular expression, whose time would grow with every star."""
    if len(pieces) == 1:
        return text == pieces[0]
    first, *middle, last = pieces
    index = len(first)
    for piece in middle:
        if (found := text.find(piece, index)) < 0:
            return False
        index = found + len(piece)
    return text.startswith(first) and text.endswith(last) and len(text) - len(last) >= index

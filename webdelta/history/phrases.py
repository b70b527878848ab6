"""When each page of a watch held a phrase."""

import re
import unicodedata
from bisect import bisect
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import accumulate

from crawler.content.text import words
from graphstore import texts
from graphstore.changes import History
from graphstore.records import Snapshot
from graphstore.texts import Held
from webdelta.history.texts import Texts
from webdelta.records import Span
from webdelta.render.pictures.chart import count_chart
from webdelta.text import clipped
from webdelta.watch.policy import QueryPolicy
from webdelta_errors import WebdeltaError

MAX_PHRASE = 1000  # characters
AROUND = 300  # characters of a sentence, on each side of the phrase

_PLAIN = str.maketrans("’‘ʼ“”„‐‑–—−", "'''" + '"""' + "-----")
_UNUSUAL = re.compile("[’‘ʼ“”„‐‑–—−]")
_SENTENCE_END = re.compile(r"""[.!?]["'”’)\]]* (?![a-z])|[。！？]|\n""")
# In UTF-8, what folds to ASCII letters: the sharp s in both cases, the long s, and ligatures.
_LIKE_ASCII = (b"\xc3\x9f", b"\xe1\xba\x9e", b"\xc5\xbf", b"\xef\xac")


class Phrase:
    """Words to look for, in any case, and with any kind of apostrophe, quotation mark or dash."""

    def __init__(self, typed: str) -> None:
        if len(typed) > MAX_PHRASE:
            raise WebdeltaError(f"A phrase has at most {MAX_PHRASE:,} characters. Give a part of it.")
        self.text = re.sub(r'^["“„]([^"“”„]+)["”“]$', r"\1", words(typed))
        self._folded = folded(self.text)
        if not self._folded:
            raise WebdeltaError("Give a phrase to look for.")
        self._clues = [word.encode() for word in sorted(re.findall("[a-z0-9]+", self._folded), key=len)[:-4:-1]]

    def may_be_in(self, packed: bytes) -> bool:
        """A quick look at stored content, which spares unpacking most of it."""
        lowered = packed.lower()
        if all(clue in lowered for clue in self._clues):
            return True
        return not packed.isascii() and any(letter in packed for letter in _LIKE_ASCII)

    def is_in(self, lines: Sequence[str]) -> bool:
        return self._folded in folded(" ".join(lines))

    def sentence(self, lines: Sequence[str]) -> str:
        """The first that holds it. It must be there."""
        compared = list(map(folded, lines))
        start = " ".join(compared).index(self._folded)
        ends = list(accumulate(len(line) + 1 for line in compared))
        first, last = bisect(ends, start), bisect(ends, start + len(self._folded) - 1)
        text, start = "\n".join(lines[first : last + 1]), start - (ends[first - 1] if first else 0)
        # Folding may have made the line longer.
        places = list(accumulate(len(folded(character)) for character in text))
        start, end = bisect(places, start), bisect(places, start + len(self._folded) - 1) + 1
        begins = max(
            (stop.end() for stop in _SENTENCE_END.finditer(text, 0, start + 1) if stop.end() <= start), default=0
        )
        stop = _SENTENCE_END.search(text, end - 1)
        before, after = text[begins:start], text[end : stop.end() if stop else None]
        return words(clipped(before, AROUND, keep_end=True) + text[start:end] + clipped(after, AROUND))


def folded(text: str) -> str:
    if text.isascii():
        return text.lower()
    return unicodedata.normalize("NFC", with_plain_marks(text).casefold())


def with_plain_marks(text: str) -> str:
    return _UNUSUAL.sub(lambda mark: mark[0].translate(_PLAIN), text)


@dataclass
class Found:
    """Where and when a phrase stood, in one watch or several."""

    phrase: str
    spans: list[Span] = field(default_factory=list)  # by watch and page, the oldest first
    snapshots: dict[str, Sequence[Snapshot]] = field(default_factory=dict)  # by watch

    @property
    def pruned(self) -> dict[str, list[int]]:
        """By watch, the snapshots whose pages could be searched only as far as a kept one has them too."""
        found = {watch: [one.number for one in taken if one.pruned] for watch, taken in self.snapshots.items()}
        return {watch: numbers for watch, numbers in found.items() if numbers}

    @cached_property
    def counts(self) -> dict[str, list[tuple[Snapshot, int]]]:
        """By watch, how many pages held it in each snapshot that is kept."""
        steps = {span.watch: [0] * (len(self.snapshots[span.watch]) + 1) for span in self.spans}
        for span in self.spans:
            steps[span.watch][span.since - 1] += 1
            steps[span.watch][(span.until or 0) - 1] -= 1
        pairs = {watch: zip(self.snapshots[watch], accumulate(own), strict=False) for watch, own in steps.items()}
        return {watch: [pair for pair in found if not pair[0].pruned] for watch, found in pairs.items()}

    def svg(self) -> str:
        """A chart of the pages that held it, by date."""
        return count_chart(f"Pages with “{clipped(self.phrase, 60)}”", self.counts)

    def _repr_html_(self) -> str:
        return self.svg()


def spans_of(history: History, policy: QueryPolicy, phrase: Phrase) -> list[Span]:
    """Only while a page was relevant. A span goes on through a move, and has the page's last address in it."""
    if not (taken := history.snapshots):
        return []
    db, watch, newest = history.db, history.watch, taken[-1].number
    relevant, versions = texts.relevance(db, watch, newest), texts.versions(db, watch, newest)
    runs = list(_runs(Texts(db, watch, policy), [one for one in versions if one.url in relevant], relevant, phrase))
    moves, by_end = texts.moves(db, watch, newest) if runs else {}, dict[tuple[str, int], Span]()
    for version, sentence in sorted(runs, key=lambda run: run[0].since):
        url, since, until = version[:3]
        span = Span(watch, url, version.title, since, until, taken[since - 1].taken_at, None, sentence)
        if (source := moves.get((url, since))) and (before := by_end.pop((source, since), None)):
            span = replace(before, url=url, title=version.title, until=until, moved_from=source)
        by_end[url, until] = span
    pruned = {one.number for one in taken if one.pruned}
    stored: dict[str, list[Held]] = {}
    for one in versions if pruned else ():
        stored.setdefault(one.url, []).append(one)

    def is_hidden(url: str, number: int) -> bool:
        is_stored = any(one.since <= number < one.until for one in stored.get(url, ()))
        return number in pruned and not (is_stored and any(a <= number < b for a, b in relevant.get(url, ())))

    found = [
        replace(
            span,
            until=until if until <= newest else None,
            until_at=taken[until - 1].taken_at if until <= newest else None,
            maybe_earlier=is_hidden(span.moved_from or span.url, span.since - 1),
            maybe_later=is_hidden(span.url, until),
        )
        for (_, until), span in by_end.items()
    ]
    return sorted(found, key=lambda span: (span.url, span.since))


def _runs(
    reader: Texts, versions: list[Held], relevant: dict[str, list[texts.Interval]], phrase: Phrase
) -> Iterator[tuple[Held, str]]:
    """Versions that hold it one after the other, as one, with the first one's sentence."""
    run: tuple[Held, str] | None = None
    for version, body, _ in reader.lines(versions, phrase.may_be_in):
        lines = body if phrase.is_in(body) else [version.title] if phrase.is_in([version.title]) else []
        for first, end in relevant[version.url] if lines else ():
            since, until = max(first, version.since), min(end, version.until)
            if since < until and run and (run[0].url, run[0].until) == (version.url, since):
                run = run[0]._replace(until=until, title=version.title), run[1]
            elif since < until:
                yield from [run] if run else []
                run = version._replace(since=since, until=until), phrase.sentence(lines)
    yield from [run] if run else []

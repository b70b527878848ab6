"""A model's verdicts on a snapshot's changes, and its summaries. Whatever it has not turned down is told."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from cypher.settings import Settings
from graphstore.records import Change, Review, SiteWideEdit
from webdelta.changes.filters import matters
from webdelta.model import questions
from webdelta.model.chat import ModelError, Question
from webdelta.model.grounding import is_grounded
from webdelta.records import by_importance, told_once
from webdelta.render.items import other_words, told_items
from webdelta.text import clipped

MOST_PARTS = 4  # questions about one change
MOST_SUMMARIES = 10  # of one snapshot

Ask = Callable[[Question], dict[str, Any]]
Verdict = tuple[bool | None, str]  # None if there is none, and then the reason says why


@dataclass
class Reviewed:
    """What a model has made of one snapshot."""

    changes: dict[str, Review] = field(default_factory=dict)  # by id
    site_wide: dict[int, Verdict] = field(default_factory=dict)  # by place
    summary: str = ""
    summed_up: set[str] = field(default_factory=set)  # the ids of the changes that it is about
    may_be_sent: bool = True  # whether a model may see these pages
    failure: str = ""  # why something has no verdict


class Reviewer:
    """Asks the questions that a watch's settings call for."""

    def __init__(self, ask: Ask, model: str, settings: Settings) -> None:
        self._ask = ask
        self._model = model
        self._settings = settings

    def review(self, changes: Sequence[Change], shared: Sequence[SiteWideEdit]) -> Reviewed:
        """The most important come first, in case time runs out, and all verdicts before any summary."""
        found = Reviewed()
        judged = by_importance(told_once(change for change in changes if matters(change, shared)))
        for change in judged if self._settings.tell_me else ():
            found.changes[change.id] = self._judged(change, shared, found)
        kept = [change for change in wanted(judged, found) if change.significance == "major"]
        if self._settings.summarize:
            found.summary = paragraph(self._ask, questions.overview(kept)) if kept[1:] else ""
            found.summed_up = {change.id for change in kept}
            for change in kept[:MOST_SUMMARIES]:
                lines = questions.summarized(change)
                if text := _summary(self._ask, questions.about(change), lines, "one or two sentences"):
                    found.changes[change.id] = replace(found.changes.get(change.id, Review(self._model)), summary=text)
        return found

    def _judged(self, change: Change, shared: Sequence[SiteWideEdit], found: Reviewed) -> Review:
        items = {
            item.key: self._verdict(found, questions.about_item(item, change), questions.parts_of_item(item))
            for item in told_items(change)
            if change.significance == "major"
        }
        verdicts = list(items.values())
        if change.significance == "major" and (not items or other_words(change)):
            is_whole = not change.failure and not (change.cut and change.change == "modified")
            verdicts.append(self._verdict(found, questions.about(change), questions.parts_of(change), is_whole))
        for place in (place for place in change.site_wide if shared[place].significance == "major"):
            if place not in found.site_wide:
                parts = questions.parts_of_site_wide(shared[place])
                found.site_wide[place] = self._verdict(found, "An edit on many pages of the site", parts)
            verdicts.append(found.site_wide[place])
        is_wanted, reason = max(verdicts, key=lambda verdict: (False, None, True).index(verdict[0]))
        turned_down = {key: reason for key, (is_it, reason) in items.items() if is_it is False}
        return Review(self._model, is_wanted, reason, items=turned_down)

    def _verdict(self, found: Reviewed, about: str, parts: list[list[str]], is_whole: bool = True) -> Verdict:
        """A change is turned down only by a model that has seen all of it."""
        try:
            for part in parts[:MOST_PARTS]:
                answer = self._ask(questions.verdict(self._settings.tell_me, about, part))
                if answer["wanted"]:
                    break
            if not answer["wanted"] and (parts[MOST_PARTS:] or not is_whole):
                raise ModelError("The change is too long for the model to see all of it.")
        except ModelError as error:
            found.failure = found.failure or error.cause
            return None, error.cause
        return answer["wanted"], clipped(answer["reason"], 300)


def wanted(changes: Sequence[Change], found: Reviewed) -> list[Change]:
    """With their reviews, and without the changes and items that are turned down. A move has one verdict."""
    by_url = {change.url: found.changes[change.id] for change in changes if change.id in found.changes}
    kept = []
    for change in changes:
        review = by_url.get(change.moved_to or change.url)
        if not review:
            kept.append(change)
        elif review.wanted is not False:
            items = [item for item in change.items if item.key not in review.items]
            counts = Counter(str(item.change) for item in items) if review.items else change.item_counts
            excerpt = change.besides if review.items and not items else change.excerpt
            kept.append(replace(change, review=review, items=items, item_counts=counts, excerpt=excerpt))
    return kept


def paragraph(ask: Ask, lines: Sequence[str]) -> str:
    """About several changes. Empty if the model gives none that can be used."""
    return _summary(ask, "Several changes", lines, "one paragraph of up to five sentences")


def _summary(ask: Ask, about: str, lines: Sequence[str], length: str) -> str:
    try:
        text = str(ask(questions.summary(about, lines, length))["summary"])
    except ModelError:
        return ""
    return text if is_grounded(text, "\n".join([about, *lines])) else ""

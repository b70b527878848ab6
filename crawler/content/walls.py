"""Know a consent wall, a challenge or a form by its shape: it asks for something, and the page's own text is gone."""

from itertools import pairwise

from selectolax.lexbor import LexborNode

from crawler.content import error_pages
from crawler.content.extracted import Content
from crawler.content.page import Page
from crawler.content.roles import CONTROLS, Role, cookie_mentions, role_of
from crawler.content.selectors import ancestors
from crawler.content.text import Line, lines, words
from crawler.content.visibility import parsed
from crawler.records import Wall
from crawler.urls import host_of, path_of
from crawler.words import spaced

LONGEST = 8000  # characters of text. A consent wall may list its purposes and partners
MAX_NEW_LINKS = 25  # a redesigned page has more
BANNER_MENTIONS = 10  # of cookies, on a page that is about something else
KEPT = 0.25  # the share of a page's own text that may still stand beside a wall, such as its footer


def may_be_wall(page: Page) -> bool:
    """From the page alone, and quickly."""
    if not page.is_html or len(page.text) > LONGEST:
        return False
    return page.extract.has_controls or _is_bare(page) or cookie_mentions(page.text) > 0


def is_wall_alone(page: Page) -> bool:
    """With no earlier version to go by: a challenge by its words, or a page that is little but a consent dialog."""
    if not page.is_html or len(page.text) > LONGEST:
        return False
    if _is_bare(page) and error_pages.is_challenge(page.title, page.text):
        return True
    if not (page.extract.has_controls and len(_targets(page)) <= MAX_NEW_LINKS and cookie_mentions(page.text)):
        return False
    asked, served = (path_of(url).rstrip("/") for url in (page.url, page.urls.page(page.response.location)))
    if asked and not served.startswith(asked) and len(page.text) <= error_pages.SHORT:
        return True  # the visitor was sent elsewhere
    dialogs = (_consent_part(control) for _, control in _controls(page))
    return any(dialog and len(words(dialog.text())) >= (1 - KEPT) * len(page.text) for dialog in dialogs)


def wall_in_place_of(before: Page, now: Page) -> Wall | None:
    if not may_be_wall(now) or (before.is_html and not _has_lost_its_text(before, now)):
        return None
    old_targets, new_targets = _targets(before), _targets(now)
    if len(new_targets - old_targets) > MAX_NEW_LINKS:
        return None
    known = {line.text for line in lines(before.extract.text)}
    said = " ".join(line.text for line in lines(now.extract.text) if line.text not in known)
    offered = {caption for caption, _ in _controls(before)} if before.is_html else set()
    controls = [node for caption, node in _controls(now) if caption not in offered]
    has_lost_its_links = 2 * len(old_targets & new_targets) < len(old_targets)
    is_other_page = has_lost_its_links or now.title != before.title
    # A policy on cookies speaks of them in every version.
    speaks_of_cookies = cookie_mentions(said) and cookie_mentions(before.text) <= BANNER_MENTIONS
    asks_consent = any(map(_consent_part, controls)) or (speaks_of_cookies and (controls or has_lost_its_links))
    if asks_consent and (has_lost_its_links or len(said) <= error_pages.SHORT):
        return "consent"
    if is_other_page and _is_bare(now) and not _is_bare(before) and not now.extract.has_password:
        # A notice that a service has closed is as bare, but needs no script.
        needs_scripts = (
            not now.text or "<noscript" in now.markup.lower() or error_pages.is_challenge(now.title, now.text)
        )
        return "challenge" if needs_scripts else "unsure"
    return (
        "unsure" if controls and is_other_page and (has_lost_its_links or len(said) <= error_pages.VERY_SHORT) else None
    )


def _is_bare(page: Page) -> bool:
    """A few words and a script, with nowhere to go on the site."""
    host = host_of(page.url)
    onward = (target for target in _targets(page) if target != page.url and target.split("/", 3)[2:3] == [host])
    return len(page.text) <= error_pages.VERY_SHORT and page.extract.has_scripts and not any(onward)


def _has_lost_its_text(before: Page, now: Page) -> bool:
    labels = {label for _, label, _ in before.linked}
    share = _share_kept(lines(before.extract.text), lines(now.extract.text), labels)
    return share is not None and share <= KEPT


def keeps_its_text(before: Content, now: Content) -> bool:
    """Then no wall has taken its place, and neither version need be parsed to learn that."""
    return (_share_kept(before.lines, now.lines, {label for _, label in before.links}) or 0) > KEPT


def _share_kept(old: list[Line], new: list[Line], labels: set[str]) -> float | None:
    """By pairs of words, which two texts in one language hardly share by chance. None if it had only links."""
    before, after = (
        {pair for line in side if line.text not in labels for pair in _pairs(line.text)} for side in (old, new)
    )
    return len(before & after) / len(before) if before else None


def _pairs(text: str) -> list[tuple[str, ...]]:
    parts = spaced(text).split()
    return list(pairwise(parts)) or [tuple(parts)]


def _controls(page: Page) -> list[tuple[str, LexborNode]]:
    found = parsed(page.markup).css(CONTROLS)
    return [(words(node.text() or node.attributes.get("value") or ""), node) for node in found]


def _consent_part(control: LexborNode) -> LexborNode | None:
    """The outermost element around it that is named for consent."""
    found = None
    for node in (control, *ancestors(control)):
        if node.is_element_node and node.tag not in ("html", "body"):
            is_named = role_of(node)[0] is Role.CONSENT or "consent" in (node.attributes.get("action") or "")
            found = node if is_named else found
    return found


def _targets(page: Page) -> set[str]:
    return {target for target, _, _ in page.linked}

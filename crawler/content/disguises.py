"""Signs that a 200 is not the page that was asked for."""

import re

from crawler.content.page import Page
from crawler.records import Reading
from crawler.urls import path_of

SHORT = 3000  # characters of text, menus included
VERY_SHORT = 500

_CHALLENGE = re.compile(
    r"(?i)just a moment|checking (?:your|the site|if the site)|attention required|access denied|captcha"
    r"|(?:verify|verifying|confirm|prove) (?:that )?you(?: a|['’])re (?:not )?(?:a )?(?:human|robot)"
    r"|are you (?:a )?(?:robot|human)|unusual traffic|too many requests|request (?:was )?blocked"
    r"|enable javascript and cookies"
)
_MISSING = re.compile(
    r"(?i)\W*(?:(?:oops|sorry|error|http|404)\W*)*"
    r"(?:(?:(?:this |the )?(?:page|file|document|article|product) )?"
    r"(?:not found|(?:can ?not|can['’]t|could not) be found|does not exist|doesn['’]t exist)"
    r"|nothing found|404|seite nicht gefunden|page (?:introuvable|non trouvée)|página no encontrada)"
    r"(?:\W*(?:error|404))*\W*"
)
_DIGIT = re.compile(r"\d")
_FRESH = re.compile(r"\b(?=[\w:.-]{8})(?=[\w:.-]{0,80}\d)[\w:.-]+")


def shape(page: Page) -> str:
    """A short page's text without the ids, times and own address that error pages echo."""
    if not page.is_html or len(page.text) > SHORT:
        return ""
    text, path = page.text.replace(page.url, ""), path_of(page.url)
    parts = (text.replace(path, "") if len(path) > 1 else text).split(" ")
    kept = [_FRESH.sub("", part) if len(part) >= 8 and _DIGIT.search(part) else part for part in parts]
    return f"{page.title[:200]}\n{' '.join(kept)}"


def is_wall(page: Page) -> bool:
    if len(page.text) > SHORT or not page.is_html:
        return False
    text = page.text if len(page.text) <= VERY_SHORT else ""
    return page.extract.has_password or bool(_CHALLENGE.search(f"{page.title[:200]} {text}"))


def is_shell(page: Page) -> bool:
    asks = len(page.text) < 200 and "javascript" in page.text.lower()
    return page.extract.has_scripts and not page.linked and (asks or len(page.text) < 20)


def says_missing(reading: Reading, last_title: str | None) -> bool:
    """Whether this is a "not found" page. With no earlier title to go by, it must be very short."""
    title = reading.summary.title
    if reading.length > (VERY_SHORT if last_title is None else SHORT) or title == last_title:
        return False
    parts = re.split(r" [-–—|·•»] |: ", title[:200])
    return len(parts) <= 3 and any(map(_MISSING.fullmatch, parts))

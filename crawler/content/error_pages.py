"""Signs that a 200 is not the page that was asked for."""

import re
from collections import Counter
from collections.abc import Iterable

from crawler.content.page import Page
from crawler.content.text import Line, headings, lines
from crawler.linkfilter.vocabulary import SIGN_IN, SIGN_OUT, plain
from crawler.records import ParsedPage, Summary
from crawler.urls import is_web, origin_of, path_of

SHORT = 3000  # characters of text, menus included
VERY_SHORT = 500

KEPT = 0.9  # the share of its words that a page keeps when it only gains something

SIGN_IN_PATH = re.compile(r"(?i)/(?:log-?[io]n|sign[-_]?in|sso|o?auth\d?|authorize)(?:[/.]|$)")
_CHALLENGE = re.compile(
    r"(?i)just a moment|checking (?:your|the site|if the site)|attention required|access denied|captcha"
    r"|(?:verify|verifying|confirm|prove|sure) (?:that )?you(?: a|['’])re (?:not )?(?:an? )?(?:human|robot|bot)"
    r"|are you (?:a )?(?:robot|human|bot)|unusual traffic|too many requests|request (?:was )?blocked"
    r"|enable javascript and cookies"
)
_DENIED = re.compile(
    r"(?i)\W*(?:(?:error|sorry|40[13])\W*)*(?:(?:permission|access) denied|forbidden|unauthori[sz]ed|not authori[sz]ed"
    r"|(?:log|sign)[ -]?in required|(?:please|you must|you need to) (?:be )?(?:log|sign)(?:ged|ed)? ?in\b.{0,40}"
    r"|(?:your )?session (?:has )?(?:expired|timed out)\b.{0,40}|(?:zugriff|zugang) verweigert|keine berechtigung"
    r"|(?:accès|autorisation) refusée?|(?:acceso|permiso) denegado|acesso negado|permissão negada"
    r"|(?:accesso|permesso) negato|toegang geweigerd|brak dostępu|доступ запрещ[её]н"
    r"|アクセスが拒否されました|拒绝访问)\W*"
)
_MISSING = re.compile(
    r"(?i)\W*(?:(?:oops|sorry|error|http|404)\W*)*(?:"
    r"(?:(?:this |that |the )?(?:requested )?(?:page|file|document|article|product|topic|post|item) )?"
    r"(?:(?:was )?not found|(?:can ?not|can['’]t|could not|couldn['’]t) be found|(?:does not|doesn['’]t) exist(?: yet)?"
    r"|(?:no longer exists|does not exist any ?more|has been deleted))"
    r"|nothing found|no such (?:page|article|topic)|404"
    r"|(?:seite|artikel) nicht gefunden|diese[sr]? (?:thema|seite|artikel) existiert (?:noch )?nicht(?: mehr)?"
    r"|page (?:introuvable|non trouvée)|ce(?:tte|t)? (?:page|sujet|article) n['’]existe (?:pas|plus)(?: encore)?"
    r"|página (?:no encontrada|não encontrada)|est[ae] (?:página|tema|tópico) (?:aún |todavía |ainda )?n(?:o|ão) existe"
    r"(?: todavía| aún| ainda)?|pagina (?:non trovata|niet gevonden)"
    r"|quest[ao] (?:pagina|argomento) non esiste(?: ancora)?"
    r"|(?:deze pagina|dit onderwerp) bestaat (?:nog )?niet|страница не найдена|ページが見つかりません|页面不存在"
    r")(?:\W*(?:error|404))*\W*"
)
# Days, weeks and times of day; years, whole dates and time stamps.
_DATES = re.compile(r"(?:(?<!\d)(?:[0-5]?\d|(?:19|2[01])\d\d(?:\d\d){0,2}|1\d{9})(?!\d)\W*)+")
_GIST = 20_000  # characters, past which a page is taken to say something of its own
_DIGIT = re.compile(r"\d")
_FRESH = re.compile(r"\b(?=[\w:.-]{8})(?=[\w:.-]{0,80}\d)[\w:.-]+")


def shape(page: Page) -> str:
    """A short page's text without the ids, times and own address that error pages echo."""
    if not page.is_html or len(page.text) > SHORT or page.extract.forwards:
        return ""
    text, path = page.text.replace(page.url, ""), path_of(page.url)
    parts = (text.replace(path, "") if len(path) > 1 else text).split(" ")
    kept = [_FRESH.sub("", part) if len(part) >= 8 and _DIGIT.search(part) else part for part in parts]
    return f"{page.title[:200]}\n{' '.join(kept)}"


def gist(page: Page) -> str:
    """The text without its dates, for a page that may be one of an endless row."""
    place = page.url[len(origin_of(page.url)) :]
    if len(page.text) > _GIST or not page.has_text or not ("?" in place or _DIGIT.search(place)):
        return ""
    return _DATES.sub("#", f"{page.title}\n{page.text}")


def is_wall(page: Page) -> bool:
    if len(page.text) > SHORT or not page.is_html:
        return False
    if page.extract.forwards:
        return any(is_web(url) and SIGN_IN_PATH.search(path_of(url)) for url, label, _ in page.linked if not label)
    return page.extract.has_password or is_challenge(page.title, page.text)


def is_challenge(title: str, text: str) -> bool:
    return bool(_CHALLENGE.search(f"{title[:200]} {text if len(text) <= VERY_SHORT else ''}"))


def session(page: Page) -> str:
    """`denied`, `in` with a way to sign out, `out` with a way to sign in, or else `none`."""
    if page.is_html and len(page.text) <= SHORT:
        said = [line.text for line in lines(page.extract.text) if line.level or len(page.text) <= VERY_SHORT]
        if any(map(_DENIED.fullmatch, [*_title_parts(page.title), *said])):
            return "denied"
    named = {plain(part) for url, label, _ in page.linked for part in (label, _last_word(url))}
    if named & SIGN_OUT and not page.response.ends_session:
        return "in"
    return "out" if page.response.ends_session or page.extract.has_password or named & SIGN_IN else "none"


def is_unlisted(summary: Summary) -> bool:
    """Site software marks the page that stands in for a missing one so, in every language."""
    return bool(summary.short_page_hash) and summary.noindex and not summary.canonical and not summary.is_blocked


def keeps_text(before: Iterable[Line], after: Iterable[Line]) -> bool:
    old, new = (Counter(word for line in side for word in line.text.split()) for side in (before, after))
    return bool(old) and (old & new).total() >= KEPT * old.total()


def heading_says_missing(text: Iterable[Line]) -> bool:
    return any(_MISSING.fullmatch(line.text) for line in text if line.level in (1, 2))


def is_missing(page: Page) -> bool:
    return page.is_html and len(page.text) <= SHORT and heading_says_missing(headings(page.extract.text))


def is_shell(page: Page) -> bool:
    asks = len(page.text) < 200 and "javascript" in page.text.lower()
    return page.extract.has_scripts and not page.linked and (asks or len(page.text) < 20)


def says_missing(parsed: ParsedPage, last_title: str | None) -> bool:
    """Whether this is a "not found" page. With no earlier title to go by, it must be very short."""
    title = parsed.summary.title
    if parsed.length > (VERY_SHORT if last_title is None else SHORT) or title == last_title:
        return False
    return any(map(_MISSING.fullmatch, _title_parts(title)))


def _title_parts(title: str) -> list[str]:
    parts = re.split(r" [-–—|·•»] |: ", title[:200])
    return parts if len(parts) <= 3 else []


def _last_word(url: str) -> str:
    return re.split(r"[/=]", url.rstrip("/"))[-1].partition(".")[0]

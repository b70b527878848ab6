"""What a crawl has to tell its user, each with the command that acts on it."""

import logging
import shlex
from collections import Counter

from crawler.content.json_text import is_json_path
from crawler.content.selectors import is_xpath
from crawler.linkfilter.traps import commonest_pattern
from crawler.linkfilter.unsafe_links import Kind
from crawler.records import Visit
from crawler.soft_errors import LAPSED
from crawler.walk import OVER_BUDGET, Crawl
from cypher.selectors import scope_of
from webdelta.watch.policy import QueryPolicy

_KINDS: dict[Kind, str] = {
    "acts": "that act",
    "view": "to other views of a page",
    "nofollow": "marked nofollow",
    "excluded": "that are excluded",
}
_ONLY_HTML = " Selectors apply only to HTML, so {} is compared whole. Write an XPath for XML, or a JSONPath for JSON."

log = logging.getLogger("webdelta")


def edit(watch: str, *flags: str) -> str:
    return f"`{shlex.join(['webdelta', 'edit', watch, *flags])}`"


def sign_in_again(watch: str) -> str:
    return (
        f"The session has lapsed. Sign in again, and renew the cookies or password of {watch}. "
        f"If the pages are right as they are, run `webdelta snapshot {watch} --accept`."
    )


def fresh_parameter(watch: str, name: str) -> None:
    log.warning(
        "The site puts a fresh value for %s on its links, so that no page would be met twice. The watch ignores it "
        "from now on; %s writes that into the query.",
        name,
        edit(watch, "--ignore-param", name),
    )


class Hints:
    def __init__(self, watch: str, policy: QueryPolicy, live: bool, all_read: bool) -> None:
        """With `all_read`, no page is skipped as unchanged, so that what no page has can be told."""
        self._watch = watch
        self._policy = policy
        self._live = live
        self._all_read = all_read
        self._shell = ""
        self._matched: set[str] = set()
        self._formats: set[str] = set()

    def saw(self, visit: Visit) -> None:
        if reading := visit.reading:
            self._shell = self._shell or (visit.url if reading.shell else "")
            self._matched.update(reading.matched)
            self._formats.add(reading.format)

    def tell(self, walk: Crawl) -> None:
        self._of_links(walk)
        self._of_limits(walk)
        if self._all_read:
            self._of_selectors()
        if LAPSED in walk.statuses.values():
            log.warning("%s", sign_in_again(self._watch))
        if self._shell and not self._policy.query.settings.rendered:
            log.warning(
                "%s is empty until its JavaScript runs. %s renders it.", self._shell, self._edit("--javascript")
            )

    def _of_links(self, walk: Crawl) -> None:
        if hosts := [host for host, _ in walk.outside.most_common(3)]:
            remedy = f" {self._edit('--host', hosts[0])} takes one in." if self._live else ""
            log.info(
                "Left out %d link(s) to other hosts, such as %s.%s", walk.outside.total(), ", ".join(hosts), remedy
            )
        left_out = {url: kind for url, kind in walk.gate.left_out.items() if kind in _KINDS}
        if counts := Counter(left_out.values()):
            kinds = ", ".join(f"{counts[kind]} {text}" for kind, text in _KINDS.items() if counts[kind])
            # Never one that acts: the command is there to be pasted.
            views = [url for url, kind in left_out.items() if kind == "view"]
            remedy = self._edit("--include", views[0] if views else "PATTERN")
            log.info("Left out %d link(s): %s. %s lets one in.", len(left_out), kinds, remedy)
        start = walk.starts[0][1]
        if walk.requested == 1 and self._policy.query.links and start not in self._policy.start_urls:
            log.warning(
                "The start URL leads to %s, and none of its links was followed. Watch that URL, or run %s.",
                start,
                self._edit("--whole-site"),
            )

    def _of_limits(self, walk: Crawl) -> None:
        for trap in {trap.pattern: trap for trap in walk.gate.traps}.values():
            log.warning(
                "Stopped at a trap: %s, such as %s. %s leaves it out altogether, and --include would crawl it all.",
                trap.what,
                trap.urls[0],
                self._edit("--exclude", trap.pattern),
            )
        if unreached := [url for url, status in walk.statuses.items() if status == OVER_BUDGET]:
            budget, pattern = self._policy.max_pages, commonest_pattern(unreached)
            log.warning(
                "Stopped at the page budget of %d, with %d page(s) not reached. %s%s reaches further.",
                budget,
                len(unreached),
                f"Most are of one kind, which {self._edit('--exclude', pattern)} leaves out. " if pattern else "",
                self._edit("--max-pages", str(budget * 2)),
            )

    def _of_selectors(self) -> None:
        settings = self._policy.query.settings
        for flag, selectors in (("select", settings.select), ("ignore", settings.ignore)):
            for selector in (one for one in selectors if scope_of(one)[1] not in (*self._matched, "title")):
                others = ", ".join(sorted(format for format in self._formats if "html" not in format)[:3])
                is_css = not is_xpath(selector) and not is_json_path(selector)
                why = _ONLY_HTML.format(others) if others and is_css else ""
                log.warning(
                    "--%s %s matches nothing on any page.%s %s removes it.",
                    flag,
                    shlex.quote(selector),
                    why,
                    self._edit("--unset", flag, *(f"--{flag}={one}" for one in selectors if one != selector)),
                )

    def _edit(self, *flags: str) -> str:
        return edit(self._watch, *flags)

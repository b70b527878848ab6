"""What a crawl has to tell its user, each with its remedy."""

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
from webdelta_errors import Diagnostic
from webdelta_errors.remedies import RunCommand, SetSetting

_KINDS: dict[Kind, str] = {
    "acts": "that act",
    "view": "to other views of a page",
    "generated": "to generated pages",
    "nofollow": "marked nofollow",
    "excluded": "that are excluded",
}
_ONLY_HTML = " Selectors apply only to HTML, so {} is compared whole. Write an XPath for XML, or a JSONPath for JSON."

log = logging.getLogger("webdelta")


def sign_in_again(watch: str) -> Diagnostic:
    return Diagnostic(
        f"The session has lapsed. Sign in again, and renew the cookies or password of {watch}.",
        RunCommand("take the pages as they are", ("snapshot", watch, "--accept")),
    )


def fresh_parameter(watch: str, name: str) -> None:
    cause = (
        f"The site puts a fresh value for {name} on its links, so that no page would be met twice. "
        "The watch ignores it from now on."
    )
    log.warning(Diagnostic(cause, SetSetting("write that into the query", "ignore_param", name, watch)))


class Hints:
    """Notes what a crawl meets, and logs advice about it at the end."""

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
        if parsed := visit.parsed:
            self._shell = self._shell or (visit.url if parsed.shell else "")
            self._matched.update(parsed.matched)
            self._formats.add(parsed.format)

    def tell(self, walk: Crawl) -> None:
        self._of_links(walk)
        self._of_limits(walk)
        if self._all_read:
            self._of_selectors()
        if LAPSED in walk.statuses.values():
            log.warning(sign_in_again(self._watch))
        if self._shell and not self._policy.query.settings.rendered:
            render = self._set("render it", "javascript")
            log.warning(Diagnostic(f"{self._shell} is empty until its JavaScript runs.", render))

    def _of_links(self, walk: Crawl) -> None:
        if hosts := [host for host, _ in walk.outside.most_common(3)]:
            cause = f"Left out {walk.outside.total()} link(s) to other hosts, such as {', '.join(hosts)}."
            log.info(Diagnostic(cause, self._set("take one in", "host", hosts[0])) if self._live else cause)
        left_out = {url: kind for url, kind in walk.link_filter.left_out.items() if kind in _KINDS}
        if counts := Counter(left_out.values()):
            kinds = ", ".join(f"{counts[kind]} {text}" for kind, text in _KINDS.items() if counts[kind])
            # Never one that acts: the command is there to be pasted.
            views = [url for url, kind in left_out.items() if kind == "view"]
            include = self._set("let one in", "include", views[0] if views else "PATTERN")
            log.info(Diagnostic(f"Left out {len(left_out)} link(s): {kinds}.", include))
        start = walk.starts[0][1]
        if walk.requested == 1 and self._policy.query.links and start not in self._policy.start_urls:
            cause = f"The start URL leads to {start}, and none of its links was followed. You could watch that URL."
            log.warning(Diagnostic(cause, self._set("follow links outside the start's folder", "whole_site")))

    def _of_limits(self, walk: Crawl) -> None:
        for trap in {trap.pattern: trap for trap in walk.link_filter.traps}.values():
            exclude = self._set("leave it out altogether", "exclude", trap.pattern)
            include = self._set("crawl it all", "include", trap.pattern)
            log.warning(Diagnostic(f"Stopped at a trap: {trap.what}, such as {trap.urls[0]}.", exclude, include))
        if unreached := [url for url, status in walk.statuses.items() if status == OVER_BUDGET]:
            budget = self._policy.max_pages
            cause = f"Stopped at the page budget of {budget}, with {len(unreached)} page(s) not reached."
            remedies = [self._set("reach further", "max_pages", str(budget * 2))]
            if pattern := commonest_pattern(unreached):
                cause += " Most are of one kind."
                remedies.insert(0, self._set("leave those out", "exclude", pattern))
            log.warning(Diagnostic(cause, *remedies))

    def _of_selectors(self) -> None:
        settings = self._policy.query.settings
        named = tuple(one for one in settings.items if one != "none" and not is_json_path(one))
        for setting, selectors in (("select", settings.select), ("ignore", settings.ignore), ("items", named)):
            for selector in (one for one in selectors if scope_of(one)[1] not in (*self._matched, "title")):
                others = ", ".join(sorted(format for format in self._formats if "html" not in format)[:3])
                is_css = not is_xpath(selector) and not is_json_path(selector)
                why = _ONLY_HTML.format(others) if others and is_css else ""
                rest = tuple(one for one in selectors if one != selector)
                remove = SetSetting("remove it", setting, watch=self._watch, unset=True, keep=rest)
                log.warning(
                    Diagnostic(f"The selector {shlex.quote(selector)} matches nothing on any page.{why}", remove)
                )

    def _set(self, purpose: str, setting: str, value: str = "") -> SetSetting:
        return SetSetting(purpose, setting, value, self._watch)

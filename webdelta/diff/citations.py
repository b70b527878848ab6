"""Links to a `#section` that has gone from its page."""

import re
from urllib.parse import unquote

from crawler.content.html import ids_in
from crawler.content.visibility import parsed
from crawler.records import Response
from graphstore.comparison import Comparison
from graphstore.records import BrokenCitation
from webdelta.watch.policy import QueryPolicy

_PLAIN_ID = re.compile(rb' id="([^"]*)"')


def broken_citations(comparison: Comparison, policy: QueryPolicy) -> list[BrokenCitation]:
    def lacking(url: str, response: Response, fragments: list[str]) -> list[str]:
        # Most ids are found without parsing the page.
        plain = set(_PLAIN_ID.findall(response.body))
        if unsure := [fragment for fragment in fragments if fragment.encode() not in plain]:
            ids = ids_in(parsed(policy.page(url, response).markup))
            return [fragment for fragment in unsure if ids.isdisjoint((fragment, unquote(fragment)))]
        return []

    cited = comparison.cited_sections()
    now = {url: found for url, page in comparison.new.bodies(cited) if (found := lacking(url, page, cited[url]))}
    lost = {url: sorted({*now[url]} - {*lacking(url, page, now[url])}) for url, page in comparison.old.bodies(now)}
    return comparison.citations_of(lost)

"""The content that is stored with a version: its blocks, and that it reads back as it was extracted."""

import json
import random

import pytest

from crawler.content.extracted import unpack
from crawler.records import Response
from cypher.rewrite import edited
from tests.support.deltas import QUERY, SITE
from webdelta.watch.policy import QueryPolicy

JOBS = """<title>Jobs</title><nav><a href=/>Home</a> <a href=/a>About</a> <a href=/c>Contact</a></nav>
<main id=content><h1>Jobs</h1>Open now:<ul class="jobs plain"><li><h2>Baker</h2>Nights<br>Weekends<li hidden>Filled
<li><h2>Cook</h2><pre>9-5\n\n5-9</pre></ul>Apply by post.<table><tr><td>Fee<td>None</table></main>"""
MAIN = ("html", "body", "main#content")


def policy_with(**settings):
    return QueryPolicy(edited(QUERY, {name: [value] for name, value in settings.items()}, ()) if settings else QUERY)


def stored(policy, body, content_type="text/html; charset=utf-8"):
    """What a crawl stores, once it is known to equal what parsing again gives."""
    response = Response(SITE, 200, body if isinstance(body, bytes) else body.encode(), content_type)
    content = unpack(policy.read(SITE, response).content, policy.content_key(SITE))
    assert content == policy.content(SITE, response)
    return content


def test_each_block_has_its_headings_region_and_place():
    blocks = [(one.text, one.headings, one.region, one.place) for one in stored(policy_with(), JOBS).blocks()]
    jobs = (*MAIN, "ul.jobs.plain")
    assert blocks == [
        ("Home About Contact", (), "template", ("html", "body", "nav")),
        ("Jobs", (), "main", (*MAIN, "h1")),
        ("Open now:", ("Jobs",), "main", MAIN),
        ("Baker", ("Jobs",), "main", (*jobs, "li", "h2")),
        ("Nights", ("Jobs", "Baker"), "main", (*jobs, "li")),
        ("Weekends", ("Jobs", "Baker"), "main", (*jobs, "li")),
        ("Cook", ("Jobs",), "main", (*jobs, "li[2]", "h2")),
        ("9-5", ("Jobs", "Cook"), "main", (*jobs, "li[2]", "pre")),
        ("5-9", ("Jobs", "Cook"), "main", (*jobs, "li[2]", "pre")),
        ("Apply by post.", ("Jobs", "Cook"), "main", MAIN),
        ("Fee None", ("Jobs", "Cook"), "main", (*MAIN, "table", "tr")),
    ]


def test_places_follow_the_rules():
    content = stored(policy_with(select="li:not([hidden])", ignore="pre", ignore_text="Nights"), JOBS)
    assert [(block.text, block.place) for block in content.blocks()] == [
        ("Baker", ("li", "h2")),
        ("Weekends", ("li",)),
        ("Cook", ("li[2]", "h2")),
    ]


@pytest.mark.parametrize(
    ("body", "content_type", "text"),
    [
        (json.dumps({"shop": {"price": 24}}), "application/json", "24"),
        ("name,price\nKettle,24\n", "text/csv", "Kettle"),
        ("<shop><price>24</price></shop>", "application/xml", "24"),
        ("<p>A \x02control\x03 (character).<p>\x01", "text/html", "control"),
        (b"\x00\x01\x02", "application/octet-stream", None),
    ],
)
def test_every_format_reads_back(body, content_type, text):
    content = stored(policy_with(compare="meta"), body, content_type)
    assert any(text in block.text for block in content.blocks()) if text else content.checksum is not None


@pytest.mark.parametrize("other", [{"ignore": "nav"}, {"minor": "h1"}, {"ignore_param": "ref"}, {"compare": "images"}])
def test_content_under_other_rules_is_not_taken(other):
    packed = policy_with().read(SITE, Response(SITE, 200, JOBS.encode(), "text/html")).content
    assert unpack(packed, policy_with(title="Renamed").content_key(SITE))
    assert unpack(packed, policy_with(**other).content_key(SITE)) is None


def test_real_pages_read_back_with_a_place_for_every_block(real_site):
    for file in random.Random(1).sample(sorted(real_site("postgresql", "15.18").glob("*.html")), 30):
        blocks = list(stored(policy_with(), file.read_bytes()).blocks())
        assert blocks and all(block.place[:2] and block.place[1].startswith("body") for block in blocks), file
        assert all(block.place[-1].startswith(f"h{block.level}") for block in blocks if block.level), file

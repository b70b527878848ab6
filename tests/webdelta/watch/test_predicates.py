"""What each attribute and operator makes of a page."""

import pytest

from crawler.records import Response
from cypher.parser import parse
from tests.support.site import Reply, page, redirect
from webdelta.watch.policy import QueryPolicy

URL = "https://shop.test/Caf%C3%A9/list.html?page=2"
MARKUP = """<title> Drug
  LIST </title><meta name=robots content=noindex><h1>Stra&szlig;e</h1><div><h2>Deep</h2></div>
<p class=price>$1,299.00</p><table><tr><td>cell<td><img src=pill.png></table><script>hidden()</script>
<a href="#top">Top</a><a href="/next" rel="NoFollow next">Next  page</a><a href="https://far.test/x.pdf">Far</a>"""


def reading(text):
    response = Response(URL, 200, MARKUP.encode(), "text/html", "Sat, 15 Jan 2000 08:00:00 GMT")
    return QueryPolicy(parse(f'{text}\na[url] EQUALS "shop.test"\na<e>b')).read(URL, response)


@pytest.mark.parametrize(
    ("attribute", "holds", "fails"),
    [
        (
            "url",
            'EQUALS "SHOP.test/Café/list.html?page=2&utm_x=1#top"',
            'EQUALS "shop.test/café/list.html?page=2"',
        ),
        ("url", 'STARTS WITH "Shop.Test/Café/"', 'STARTS WITH "http://shop.test/"'),
        ("url", 'CONTAINS "/Caf%C3"', 'CONTAINS "LIST"'),
        ("url.protocol", 'EQUALS "HTTPS"', 'EQUALS "http"'),
        ("url.host", 'IN ("a.test", "Shop.Test")', 'IN ("a.test")'),
        ("url.port", "EQUALS 443", "< 443"),
        ("url.path", 'MATCHES "^/Café/[a-z]+\\.html$"', 'MATCHES "^/café"'),
        ("url.filename", 'ENDS WITH ".html"', 'ENDS WITH ".HTML"'),
        ("format", 'IN ("html")', 'EQUALS "application/pdf"'),
        ("size", "> 100", '>= "1 kB"'),
        ("date", 'EQUALS "2000-01-15"', '> "2000-01-15"'),
        ("date", '> "2000-01-15 07:00"', '<= "2000-01-14"'),
        ("title", 'EQUALS "drug   list"', 'EQUALS "drug"'),
        ("html.body.title", 'NON-ATTRCONT "g l"', 'CONTAINS "straße"'),
        ("title", '< "e"', '> "e"'),
        ("text", 'CONTAINS "STRASSE deep"', 'CONTAINS "hidden"'),
        ("text", 'ATTRCONT "pill.png"', 'ATTRCONT "cell"'),
        ("html.body.h1", 'MATCHES "^stra"', 'MATCHES "deep"'),
        ("html.body.h2", "NOT EXISTS", "EXISTS"),
        ("table.tr.td", 'EQUALS "cell"', 'NOT EQUALS "cell"'),
        ('"meta[name=robots]"', 'ATTRCONT "NOINDEX"', 'CONTAINS "noindex"'),
        ('".price"', "> 1000", "< 2"),
    ],
)
def test_page_predicates(attribute, holds, fails):
    labels = reading(
        f"yes = b[{attribute}] {holds}\nno = b[{attribute}] {fails}\nnot_no = NOT b[{attribute}] {fails}"
    ).summary.holds
    assert labels == ("yes", "not_no")


@pytest.mark.parametrize(
    ("predicates", "labels"),
    [
        ('e[type] EQUALS "interior"', ["Top"]),
        ('e[type] IN ("local", "global")', ["Next page", "Far"]),
        ('e[rel] EQUALS "nofollow"', ["Next page"]),
        ('e[label] NOT CONTAINS "next page" e[url] NOT ENDS WITH ".pdf"', ["Top"]),
    ],
)
def test_link_predicates(predicates, labels):
    assert [label for (_, label, _), fails in reading(predicates).anchors.items() if not fails] == labels


def test_one_anchor_must_satisfy_all_of_a_link_variable(site, watch):
    site.pages["/"] = "<a href=/a rel=next>more</a><a href=/b rel=next>x</a><a href=/b>more</a>"
    site.pages["*"] = page("Any")
    watch.start(query='e[rel] EQUALS "next"\ne[label] EQUALS "more"\na<e>b')
    assert site.asked() == ["/", "/a"]


def test_only_what_the_query_can_use_is_asked_for(site, watch):
    site.pages |= {"/": page("Start", links=["/list", "/other"]), "/other": page("Other", links=["/unused"])}
    site.pages |= {
        "/list": page("List", links=["/1"]),
        "/1": page("One", links=["/2"]),
        "/2": page("Two", links=["/3"]),
    }
    watch.start(query='b[title] EQUALS "list"\na<->b AND b<-{1,2}>c')
    assert site.asked() == ["/", "/1", "/2", "/list", "/other"]


def test_a_site_watch_keeps_to_its_folder_and_the_documents_that_it_links_to(site, watch):
    site.pages["/docs/start"] = page("Start", links=["a", "/docs-old/", "/", "/files/terms.TXT", "photo.jpg"])
    site.pages["*"] = page("Any")
    watch.start("/docs/start")
    assert site.asked() == ["/docs/a", "/docs/start", "/files/terms.TXT"]
    watch.edit("/docs/start", whole_site=True)
    watch.run()
    assert {"/", "/docs-old/"} < set(watch.pages())


def test_a_site_watch_says_what_it_left_out(site, watch, cli):
    site.pages |= {"/docs/": redirect("/en/"), "/en/": page("Docs", links=["a", "https://elsewhere.test/"])}
    watch.edit("/docs/")
    err = cli("snapshot", watch.name)[2]
    assert f"leads to {site.url}/en/, and none of its links was followed" in err
    assert "Left out 1 link(s) to other hosts, such as elsewhere.test" in err


def test_media_is_a_page_only_when_the_query_asks_for_it(site, watch):
    site.pages |= {
        "/": page("Start", links=["/a.png", "/b.zip", "/photo"]),
        "*": Reply(b"\x89PNG one", type="image/png"),
    }
    watch.start()
    assert (watch.pages(), site.asked()) == (["/"], ["/", "/photo"])
    watch.edit(query='b[format] STARTS WITH "image/"\na<->b')
    watch.run()
    assert watch.bound("b") == ["/a.png", "/photo"]
    site.pages["/a.png"] = Reply(b"\x89PNG two", type="image/png")
    assert watch.run() == {"/a.png": "modified content"}

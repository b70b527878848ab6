"""Changes that a visitor would see, and that are easy to miss."""

import json
from io import BytesIO

import pytest
from PIL import Image

from tests.support.deltas import Described
from tests.support.office import word
from tests.support.site import Reply, page, redirect


def offer(price, availability="InStock"):
    sold = {
        "@type": "Offer",
        "price": price,
        "priceCurrency": "EUR",
        "availability": f"https://schema.org/{availability}",
    }
    data = json.dumps({"@graph": [{"@type": "Product", "name": "Kettle", "offers": sold}]})
    return page("Kettle", f'<script type="application/ld+json">{data}</script>')


def scan(shade):
    Image.new("L", (40, 40), shade).save(file := BytesIO(), "PDF", title="Minutes")
    return Reply(file.getvalue(), type="application/pdf")


@pytest.mark.parametrize(
    ("markup", "seen"),
    [
        ("<button aria-controls=q>Returns</button><div id=q hidden>{}</div>", True),
        ('<a href="#q">Returns</a><p>Or not<div id=q style="display: none">{}</div>', True),
        ("<div role=tabpanel hidden>{}</div>", True),
        ("<details><summary>Returns</summary>{}</details>", True),
        ("<div><template shadowrootmode=closed>{}</template></div>", True),
        ('<iframe srcdoc="<p>{}"></iframe>', True),
        ("<div hidden>{}</div>", False),
        ("<template>{}</template>", False),
    ],
)
def test_text_that_a_reader_can_open(markup, seen):
    old, new = ({"/": page("Help", markup.format(f"Within {days} days"))} for days in (30, 14))
    edits = [(edit.deleted, edit.inserted) for one in Described(old, new).pages.values() for edit in one.edits]
    assert edits == [("30", "14")] * seen


@pytest.mark.parametrize(
    ("text", "old", "new"),
    [
        ("本製品の保証期間は、お買い上げの日から{}年間です。修理が必要な場合は販売店までご連絡ください。", "一", "二"),
        ("本产品的保修期为自购买之日起{}年如需维修请联系销售商或拨打客户服务电话", "一", "两"),
        ("สินค้านี้รับประกัน{}ปีนับจากวันที่ซื้อหากต้องการซ่อมโปรดติดต่อผู้จำหน่าย", "สาม", "สอง"),
    ],
)
def test_one_character_of_a_language_without_spaces(text, old, new):
    (edit,) = Described({"/": page("T", text.format(old))}, {"/": page("T", text.format(new))}).pages["/"].edits
    assert 0 < len(edit.deleted) <= 6
    assert 0 < len(edit.inserted) <= 6


def test_a_panel_that_closes_is_a_minor_change_and_a_hidden_heading_a_major_one(site, watch):
    def pages(hidden):
        marks = {"/panel": f"<div id=q {hidden}>Within 30 days</div>", "/heading": f"<h2 id=q {hidden}>Returns</h2>"}
        return {path: page("Help", f'<a href="#q">More</a>{markup}', marks) for path, markup in marks.items()}

    site.pages = pages("")
    watch.start("/panel")
    site.pages = pages("hidden")
    watch.run()
    assert {watch.path(one.url): one.significance for one in watch.delta.pages} == {
        "/panel": "minor",
        "/heading": "major",
    }


def test_changes_outside_the_text_of_html(site, watch):
    def pages(rate, shade, fee, partner, framed):
        return {
            "/docs/": page("Start", '<iframe src="/embed/hours"></iframe>', ["r.xml", "s.pdf", "t.docx", "partner"]),
            "/docs/r.xml": Reply(f'<rates><note>Daily</note><rate value="{rate}"/></rates>', type="text/xml"),
            "/docs/s.pdf": scan(shade),
            "/docs/t.docx": Reply(word(f"Fee is {fee} euros", [["a"]]), type="application/octet-stream"),
            "/docs/partner": redirect(f"https://{partner}.example/"),
            "/embed/hours": page("Hours", f"Open until {framed}"),
        }

    site.pages = pages("1.08", 0, "ten", "first", 5)
    watch.start("/docs/")
    site.pages = pages("1.11", 255, "twenty", "second", 6)
    found = watch.run()
    assert {path: kind.split()[0] for path, kind in found.items()} == dict.fromkeys(
        ["/docs/", "/docs/r.xml", "/docs/s.pdf", "/docs/t.docx", "/embed/hours"], "modified"
    )
    assert {page.significance for page in watch.delta.pages} == {"major"}
    told = {watch.path(page.url): page.excerpt for page in watch.delta.pages}
    for path, words in {"/docs/": "first second", "/docs/r.xml": "1.08 1.11", "/docs/t.docx": "ten twenty"}.items():
        assert all(word in told[path] for word in words.split()), told[path]


def test_values_that_the_text_does_not_show(site, watch, hook):
    def product(stock):
        prices = "<span class=price><del>$30.00</del> <ins>$24.00</ins></span>"
        return page("Kettle", f"{prices}<span id=stock hidden>{stock}</span>")

    site.pages["/"] = product(3)
    query = 'a<-{0,0}>p\nVALUE price = NUMBER p[".price"]\nVALUE stock = NUMBER p["#stock"]'
    watch.start(query=query, notify=hook.destination)
    assert [one["value"] for one in watch.tracker.trends(watch.name, value=["price"]).values()] == [24]
    site.pages["/"] = product(0)
    assert list(watch.run()) == ["/"]
    assert "stock" in hook.told()[0]["message"]


def test_prices_of_a_whole_shop_with_no_selector(site, watch, hook):
    microdata = (
        '<h1>Mug</h1><div itemscope itemtype="https://schema.org/Product"><div itemprop=offers itemscope>'
        '<meta itemprop=price content="{}"><link itemprop=availability href="https://schema.org/InStock">'
    )
    graph = '<title>Pot</title><meta property="product:price:amount" content="{}">'
    site.pages = {"/": page("Shop", "", ["/kettle", "/mug", "/pot"]), "/kettle": offer(30)}
    site.pages |= {"/mug": microdata.format("5.00"), "/pot": graph.format("12")}
    watch.start(notify=hook.destination, notify_where="price FELL")
    site.pages |= {"/kettle": offer("24.50", "OutOfStock"), "/mug": microdata.format("6.00"), "/pot": graph.format("9")}
    watch.run()
    (notice,) = hook.told()
    assert [name in notice["message"] for name in ("/kettle", "/mug", "/pot")] == [True, False, True]
    values = watch.tracker.trends(watch.name, value=["price", "currency", "availability"], page=["kettle"]).values()
    assert {one["value"] for one in values} == {30, 24.5, "EUR", "InStock", "OutOfStock"}


def test_objects_that_swap_prices_and_objects_that_swap_places(site, watch):
    def stock(*pairs):
        return Reply(json.dumps([{"name": name, "price": price} for name, price in pairs]), type="application/json")

    site.pages["/"] = stock(("mug", 5), ("pot", 12))
    watch.start(ignore_order=True)
    site.pages["/"] = stock(("pot", 12), ("mug", 5))
    assert watch.run() == {}
    site.pages["/"] = stock(("pot", 5), ("mug", 12))
    assert watch.run() == {"/": "modified content"}


def test_compare_is_an_edit_and_then_finds_meta_images_and_forms(site, watch):
    def pages(disabled, week, robots):
        return {
            "/": page("Shop", "", ["/buy", "/chart", "/about"]),
            "/buy": page("Buy", f'<input type=hidden name=token value="{week}"><button {disabled}>Buy</button>'),
            "/chart": page("Chart", f'<img src="/week-{week}.png">'),
            "/about": f"<meta name=robots content={robots}>" + page("About"),
        }

    site.pages = pages("", 0, "all")
    watch.start()
    site.pages = pages("disabled", 1, "index")
    assert watch.run() == {}
    watch.edit(compare="meta,images,forms")
    assert watch.run() == {}
    site.pages = pages("", 2, "noindex")
    assert watch.run() == {"/buy": "modified forms", "/chart": "modified images", "/about": "modified meta"}
    told = " ".join(page.excerpt for page in watch.delta.pages if page.significance == "major")
    assert all(word in told for word in ("disabled", "week-1.png", "week-2.png", "noindex"))

"""Which edits and link changes of one page are minor, and why."""

import pickle
import random
import re
import tarfile
from itertools import islice

import pytest
from selectolax.lexbor import LexborHTMLParser

from crawler.content.extract import Region
from crawler.content.extracted import content_of
from crawler.content.page import ContentRules, Page
from crawler.records import Response
from crawler.urls import Urls
from webdelta.changes.pair import Pair
from webdelta.changes.repeats import Repeats
from webdelta.changes.significance import verdicts

URL = "https://site.test/page"
URLS = Urls()
PROSE = "<p>Requests are answered within 14 days, and each is recorded in the register. " + "Read on. " * 12 + "</p>"
DOCUMENT = f"<h1>Rules</h1>{PROSE}<h2>Appeals</h2>{PROSE.replace('Requests', 'Appeals') * 3}"
MENU = '<a href="/a">Home</a> <a href="/b">About</a> <a href="/c">OLD</a>'


def read(body, rules=ContentRules(), content_type="text/html; charset=utf-8", with_regions=True):  # noqa: B008
    return Page(URL, Response(URL, 200, body.encode(), content_type), URLS, rules, with_regions)


def whys(old, new, repeated=frozenset()):
    repeats = Repeats(frozenset(repeated), frozenset(repeated))
    edits, links = verdicts(Pair(URL, content_of(old), content_of(new)), lambda: repeats)
    return [verdict.why for verdict in (*edits, *links.values())]


def judged(old, new, repeated=frozenset()):
    return {why or "major" for why in whys(old, new, repeated)}


def verdict(body, old="OLD", new="NEW", repeated=frozenset(), **options):
    assert old in body
    return judged(read(body, **options), read(body.replace(old, new), **options), repeated)


def framed(content, main):
    content = f"<main>{content}</main>" if main else f"<div>{content}</div>"
    menu = MENU.replace("OLD", "Contact")
    return f"<header><nav>{menu}</nav></header>{content}<footer>© Site {menu}</footer>"


@pytest.mark.parametrize("wrapper", ["main", "div"])
@pytest.mark.parametrize(
    "part",
    [
        f"<nav>{MENU}</nav>",
        f'<div class="siteHeader">{MENU}</div>',
        f'<div role="navigation">{MENU}</div>',
        f"<aside><h2>Neueste Beiträge</h2>{MENU.replace('Home', 'Ein ziemlich langer Titel eines Beitrags')}</aside>",
        '<div class="breadcrumbs">Trace: <a href="/a">Leave</a> • <a href="/b">OLD</a></div>',
        "<footer>© OLD 株式会社</footer>",
        '<div id="cookie-bar">We use OLD cookies. <button>Accept</button></div>',
        '<div role="dialog">Subscribe to OLD</div>',
        '<noscript><iframe src="https://tags.test/?id=OLD"></iframe></noscript>',
        '<div class="mobile-menu" hidden><a href="/OLD">Jobs</a></div>',
    ],
)
def test_the_template_is_minor_before_and_after_the_content(part, wrapper):
    content = f"<{wrapper}>{DOCUMENT}</{wrapper}>"
    assert verdict(f"<body>{part}{content}") == verdict(content + part) == {"template"}


@pytest.mark.parametrize(
    "body",
    [
        f'<main>{DOCUMENT}<nav>Previous post <a href="/OLD">OLD</a></nav></main>',
        f"<main>{DOCUMENT}<details><summary>OLD</summary><nav>{MENU}</nav></details></main>",
        f'<div class="x7">{MENU}</div><main>{DOCUMENT}</main>',
        f"<div>Version OLD</div><main>{DOCUMENT}</main>",
        f"{DOCUMENT}<footer>© Site</footer><div>OLD days free!</div>",
    ],
)
def test_template_is_known_by_where_it_stands(body):
    assert verdict(body) == {"template"}


@pytest.mark.parametrize("main", [True, False])
@pytest.mark.parametrize(
    "content",
    [
        f'<h1>Kettle</h1>{PROSE}<span class="amount">OLD</span>',
        f"<h1>Kettle</h1>{PROSE}<button>OLD</button>",
        f"<h1>Kettle</h1>{PROSE}<table><tr><th>Volume<td>OLD</table>",
        f'<h1>Kettle</h1>{PROSE}<div class="sidebar">€ 20 <b>OLD</b>{MENU.replace("OLD", "Buy")}</div>',
        '<h1>Jobs</h1><ul><li><a href="/1">Cook</a><li><a href="/2">Clerk</a><li><a href="/OLD">OLD</a></ul>',
        '<div><h2><a href="/1">Storm closes the harbour</a></h2><h2><a href="/OLD">OLD wins</a></h2></div>',
        '<div><h3>Tea</h3><footer><a href="/1">4</a></footer></div><div><h3>Jam</h3><footer>OLD</footer></div>',
        f'<h1>Shop</h1>{PROSE}<div class="card"><div class="card-footer">OLD</div></div>',
        f'<h1>Lunch</h1>{PROSE}<div id="menu"><p>Soup of OLD<p>Bread</div>',
        f"<article><header><h1>Rules</h1>Updated OLD</header>{PROSE}</article>",
        f"<article><h1>Rules</h1>{PROSE}<aside>Note: OLD</aside></article>",
        f'{DOCUMENT}<section id="cookies">We set OLD cookies. <button>Settings</button></section>{PROSE}',
        f'{DOCUMENT}<section id="copyright">{PROSE}<p>Write to OLD.</section>',
        f'<div class="sidebar-layout"><h2>Rules</h2>{PROSE * 3}OLD</div>',
        f"<h1>Site map</h1><nav>{MENU}</nav>",
        f'{DOCUMENT}<p><a href="/OLD.pdf">The form</a>',
        f'{DOCUMENT}<iframe src="https://video.test/OLD"></iframe>',
        f'{DOCUMENT}<details><summary>Forms</summary><a href="/OLD.pdf">The form</a></details>',
        f'{DOCUMENT}<a href="/OLD.pdf"><img src="form.png"></a>',
        f"{DOCUMENT}<h2>Forms</h2><p>{MENU}<p>© Site",
        f"{DOCUMENT}<h2>We speak</h2><ul><li>English<li>Deutsch<li>OLD</ul>",
    ],
)
def test_shops_listings_news_and_documents_are_major(content, main):
    assert "major" in verdict(framed(content, main))


@pytest.mark.parametrize(
    "beside",
    [
        '<aside><p class="stock">OLD</p></aside>',
        "<div><p>$20</p><p>OLD</p></div>",
        "<header><h1>Terms</h1><p>Updated OLD</p></header>",
        f"<section>{PROSE}OLD</section>",
    ],
)
def test_content_outside_main_is_still_major(beside):
    assert verdict(f"{beside}<main>{DOCUMENT}</main>") == {"major"}


SENTENCES = [
    "All schools are closed on Tuesday",
    "Heute geschlossen.",
    "Приём документов приостановлен до пятницы",
    "台風のため明日は臨時休業いたします",
]


@pytest.mark.parametrize("sentence", SENTENCES)
@pytest.mark.parametrize("main", [True, False])
@pytest.mark.parametrize(
    ("place", "banner"),
    [
        ("<header>", '<div role="alert"><a href="/news">{}</a></div>'),
        ("<header>", "<p>{}</p>"),
        ("<header>", '<p><a href="/news">{}</a></p>'),
        ("<footer>", "<p>{}</p>"),
    ],
)
def test_a_new_sentence_in_the_template_announces_something(sentence, main, place, banner):
    body = framed(DOCUMENT, main)
    assert "major" in verdict(body, place, place + banner.format(sentence), repeated={sentence})


@pytest.mark.parametrize(
    "banner",
    [
        "<div>{}</div>",
        '<header><p role="alert">No cookies! {}</p></header>',
        '<header><p class="site-alert">{}</p></header>',
    ],
)
def test_a_word_of_a_banner_matters(banner):
    assert verdict(f"{banner.format('The pool is closed until OLD')}<main>{DOCUMENT}</main>") == {"major"}


@pytest.mark.parametrize(
    "new",
    [
        '<p><a href="/5">A long headline of the latest post</a></p>',
        "<p><button>Open the search bar here</button></p>",
        '<div role="alert">We use cookies to improve this site. <button>OK</button></div>',
        "<p>© 2026 The Company. All rights reserved.</p>",
    ],
)
def test_links_controls_and_consent_banners_announce_nothing(new):
    assert verdict(framed(DOCUMENT, True), "<footer>", f"<footer>{new}") == {"template"}


def test_a_sentence_that_is_added_to_a_line_of_the_footer_announces_something():
    body = f"<main>{DOCUMENT}</main><footer><p>© 2026 Hill School, 4 Long Road, Leeds. END</p></footer>"
    assert verdict(body, "END", "We are closed on Tuesday. END") == {"major"}


def test_a_sentence_of_the_footer_in_other_words_announces_nothing():
    assert verdict(f"<main>{DOCUMENT}</main><footer><p>Made with OLD in Lisbon since 1990.</p></footer>") == {
        "template"
    }


def test_a_new_item_is_major_though_the_sidebar_next_to_it_has_the_same():
    body = '<main><h1>News</h1><p>First</p><!-- --></main><aside><p><a href="/2">Second</a></aside>'
    assert "major" in verdict(body, "<!-- -->", '<p><a href="/2">Second</a>')


def test_each_edit_has_its_own_why_and_one_across_the_border_is_major():
    old = read(f"<nav>{MENU} end</nav><main>{DOCUMENT}<p>Last OLD</main><footer>OLD words</footer>")
    new = read(old.markup.replace("OLD", "NEW"))
    assert whys(old, new)[:2] == ["template", None]


def test_a_redesign_that_keeps_the_document_is_minor():
    menu = "<nav>" + "".join(f'<p><a href="/{n}">Part {n}</a>' for n in range(20)) + "</nav>"
    old = f"{menu}<div><h1>Rules</h1><b>Scope</b><span>All staff. Always.</span>{PROSE}</div>"
    new = f"<main><h1>Rules</h1><h2>Scope</h2><p>All staff.<p>Always.{PROSE}</main>{menu}"
    assert judged(read(old), read(new)) == {"template"}
    assert "major" in judged(read(old), read(new.replace("14", "41")))


@pytest.mark.parametrize(
    ("old", "new", "why"),
    [
        ('the "user\'s" data', "the “user’s” data", "cosmetic"),
        ("one - two...", "one—two…", "cosmetic"),
        ("dit : « oui » !", 'dit: "oui"!', "cosmetic"),
        ("使用 Cookie 的", "使用Cookie的", "cosmetic"),
        ("now here", "nowhere", "major"),
        ("1, 5", "1,5", "major"),
        ("1.000", "1,000", "major"),
        ("at 5", "at -5", "major"),
        ("run --all", "run -- all", "major"),
        ("eat, Ann", "eat Ann", "major"),
        ("us", "US", "major"),
        ("1<br>2", "12", "major"),
        ('<pre>say "a"</pre>', "<pre>say “a”</pre>", "major"),
    ],
)
def test_typography_is_cosmetic_only_where_the_meaning_cannot_differ(old, new, why):
    assert verdict(f"<main>{DOCUMENT}<div>OLD</div></main>".replace("OLD", f"x {old}"), f"x {old}", f"x {new}") == {why}


@pytest.mark.parametrize(
    ("href", "why"),
    [
        ("/form.pdf?v=OLD", "cosmetic"),
        ("/list?page=2&_=OLD", "cosmetic"),
        ("/get?id=1&sig=OLD", "cosmetic"),
        ("/get?id=1&hmac=OLD", "cosmetic"),
        ("/watch?v=OLD", "major"),
        ("/viewtopic.php?t=OLD", "major"),
        ("/get?policy=OLD", "major"),
        ("/get?file=OLD&sig=OLD", "major"),
    ],
)
def test_only_busting_and_signing_parameters_are_cosmetic(href, why):
    assert verdict(f'<main>{DOCUMENT}<a href="{href}">Get it</a></main>') == {why}


@pytest.mark.parametrize(
    ("old", "new", "why"),
    [
        (
            "https://out.test/l?u=https%3A%2F%2Fa.test%2Fx&h=T1",
            "https://out.test/l?u=https%3A%2F%2Fa.test%2Fx&h=T2",
            "cosmetic",
        ),
        ("https://a.test/x", "https://out.test/away?to=https://a.test/x%3Futm_source%3Dmail&s=7", "cosmetic"),
        ("http://a.test/x?a=1&b=2", "https://www.a.test/x/?b=2&a=1", "cosmetic"),
        (
            "https://out.test/l?u=https%3A%2F%2Fa.test%2Fx&h=T1",
            "https://out.test/l?u=https%3A%2F%2Fa.test%2Fy&h=T1",
            "major",
        ),
        ("/view?file=https://site.test/a.pdf&page=1", "/view?file=https://site.test/a.pdf&page=9", "major"),
        ("https://a.test/x", "https://shop.a.test/x", "major"),
    ],
)
def test_a_link_is_judged_by_where_it_leads(old, new, why):
    assert verdict(f'<main>{DOCUMENT}<a href="{old}">Get it</a></main>', old, new) == {why}


@pytest.mark.parametrize(
    "link",
    [
        '<a href="https://builder.test/edit?OLD" style="display: none">Edit</a>',
        '<div hidden><a href="/OLD">Edit</a></div>',
        '<a href="/OLD"></a>',
        '<iframe src="https://builder.test/OLD" aria-hidden="true"></iframe>',
    ],
)
def test_a_link_that_nobody_sees_is_minor(link):
    assert verdict(f"<main>{DOCUMENT}{link}{PROSE}</main>") == {"template"}


@pytest.mark.parametrize(
    ("body", "old", "new"),
    [
        (f"<div>{MENU}</div>{DOCUMENT}", "OLD", "Jobs"),
        (
            f"<table><tr><td>{MENU.replace('</a> ', '</a><br>')}<td>{DOCUMENT}</table>",
            "<br>",
            '<br><a href="/n">Новости</a><br>',
        ),
        (f"{DOCUMENT}<div>© 2025 Åkerlund AB</div>", "2025", "2026"),
        ("<h1>Hej</h1><p>Välkommen.</p><div>© 2025 Åkerlund AB</div>", "2025", "2026"),
        (f"{DOCUMENT}<div>{MENU}</div><div>© 2025 Åkerlund AB</div>", "OLD", "Jobb"),
        (
            f'{DOCUMENT}<p><a href="/en">English</a><p><a href="/de">Deutsch</a><p><a href="/OLD">OLD</a>',
            "OLD",
            "Eesti",
        ),
        (f"{DOCUMENT}<select><option>Français<option>日本語<option>Armenian</select>", "Armenian", "հայերեն"),
    ],
)
def test_menus_languages_and_copyright_lines_need_no_landmark(body, old, new):
    assert verdict(body, old, new) == {"template"}


def test_a_list_in_another_order_is_cosmetic_unless_the_order_says_something():
    def swapped(body):
        return judged(
            read(f"<main>{DOCUMENT}{body.format('Tea and milk', 'Jam')}"),
            read(f"<main>{DOCUMENT}{body.format('Jam', 'Tea and milk')}"),
        )

    assert swapped("<ul><li>{}<li>Bread<li>{}</ul>") == {"cosmetic"}
    assert swapped("<ol><li>{}<li>Bread<li>{}</ol>") == {"major"}
    assert swapped("<h3>Allowed</h3><ul><li>{}</ul><h3>Forbidden</h3><ul><li>{}</ul>") == {"major"}
    assert swapped("<p>{}<p>Bread<p>{}") == {"major"}


def test_lines_that_repeat_across_the_site_are_template_wherever_they_stand():
    notice = "Our offices are closed from OLD until further notice"
    repeated = {notice, notice.replace("OLD", "NEW"), notice.replace("OLD", "4 May"), "OLD", "NEW"}
    assert verdict(f"<div>{notice}</div>{DOCUMENT}") == {"major"}
    assert verdict(f"<div>{notice}</div>{DOCUMENT}", repeated=repeated) == {"template"}
    assert verdict(f"{DOCUMENT}<div>{notice}</div>{PROSE}", repeated=repeated) == {"template"}
    assert verdict(f'<main>{DOCUMENT}<p><a href="/OLD">OLD</a>{PROSE}</main>', repeated=repeated) == {"template"}
    assert verdict(f"<main>{DOCUMENT}<div>{notice}</div></main>", repeated=repeated) == {"major"}
    assert verdict(f"{DOCUMENT}<div>{notice}</div>", "OLD", "4 May", repeated=repeated) == {"major"}
    # Only this page has come to say something else.
    assert verdict(f"{DOCUMENT}<div>{notice}</div>", repeated={notice}) == {"major"}
    # Many products are in stock, and many are not.
    assert verdict(f"{DOCUMENT}<div>OLD</div>", repeated=repeated) == {"major"}


@pytest.mark.parametrize(
    ("rules", "in_footer", "in_main"),
    [
        (ContentRules(), "template", "major"),
        (ContentRules(select=("footer", "main")), "major", "major"),
        (ContentRules(always_matters=("footer b",)), "major", "major"),
        (ContentRules(never_matters=("main b",)), "template", "template"),
        (ContentRules(never_matters=("body",), always_matters=("main",)), "template", "major"),
        (ContentRules(select=("footer", "main"), never_matters=("footer",)), "template", "major"),
        (ContentRules(ignore=("h2",), ignore_text=("Rules",), ignore_order=True), "template", "major"),
    ],
)
def test_rules_overrule_the_evidence(rules, in_footer, in_main):
    link = '<b><a href="/{0}">{0}</a></b>'.format
    body = f"<main>{DOCUMENT}<p>{link('ONE')}{PROSE}</main><footer><p>Site<p>{link('TWO')}</footer>"
    assert verdict(body, "TWO", rules=rules) == {in_footer}
    assert verdict(body, "ONE", rules=rules) == {in_main}


def test_rules_on_what_matters_leave_a_pages_identity_alone():
    assert ContentRules(always_matters=("b",), never_matters=("i",)) == ContentRules()


def test_all_of_another_format_matters():
    assert verdict("<nav>it's OLD</nav>", "'", "’", content_type="text/plain; charset=utf-8") == {"major"}


def test_a_page_cannot_forge_its_places():
    assert verdict(f"<nav>{MENU}</nav><main>{DOCUMENT}&#1;1&#1;14 OLD</main>", "14 OLD", "14 NEW") == {"major"}


def test_placing_any_markup_changes_neither_text_nor_links():
    rng = random.Random(1)
    tags = (
        "nav main footer pre h1 p b table td select textarea svg template aside div\thidden a\thref=/x iframe\tsrc=/y"
    )
    pieces = [form.format(tag) for tag in tags.split(" ") for form in ("<{}>", "</{}>")]
    pieces += ["word", " two words ", "\n", "\u0301", "\u200b", "\x1e", "\x1d", "\x1f", "©"] * 3
    choices = [ContentRules(), ContentRules(select=("pre", "b")), ContentRules(ignore=("p",), ignore_text=("two",))]
    choices += [ContentRules(never_matters=("b", "html"), always_matters=("td", "pre", "iframe", "textarea"))]
    for _ in range(1500):
        body, rules = "".join(rng.choices(pieces, k=25)), rng.choice(choices)
        plain, placed = read(body, rules, with_regions=False), read(body, rules)
        places = pickle.loads(pickle.dumps(placed.regions))
        assert (placed.compared_lines, placed.linked) == (plain.compared_lines, plain.linked), body
        assert (len(places.lines), set(places.links)) == (len(plain.compared_lines), plain.compared_links), body
        assert set(places.lines) <= set(Region)


# Where each site keeps its main content, and how many pages to take from the start of its archive.
SITES = [
    ("sites/npm-11.6.2", "#_content", 36),
    ("sites/postgresql-15.20", "body > div:not(.navheader, .navfooter)", 400),
    ("sites/openjdk-17.0.21", "main", 30),
    ("real-pages/demo", None, 11),
    ("real-pages/dating", None, 23),
]


def is_usable(body, container):
    """Long reference pages only make the test slow, and a capture of an empty shell has nothing to edit."""
    return len(body) < 14_000 if container else LexborHTMLParser(body).css_first("p")


def main_texts(tree, container):
    """With no container known, the document is whatever holds most paragraphs as its children."""
    if container:
        holders = tree.css(container)
    else:
        holders = [max((p.parent for p in tree.css("p")), key=lambda n: sum(c.tag == "p" for c in n.iter()))]
    for holder in holders:
        yield from (node for node in holder.traverse(include_text=True) if node.is_text_node)


def test_one_word_or_digit_edited_in_the_main_content_of_500_real_pages_is_major(shared):
    rng, edited, missed = random.Random(14), 0, []
    for name, container, count in SITES:
        with tarfile.open(shared / f"{name}.tar.xz", "r|xz") as archive:
            files = (member for member in archive if member.name.endswith(".html"))
            bodies = ((member.name, archive.extractfile(member).read().decode()) for member in files)
            for path, body in islice(((p, b) for p, b in bodies if is_usable(b, container)), count):
                tree = LexborHTMLParser(body)
                old = read(tree.html)
                nodes = [node for node in main_texts(tree, container) if re.search(r"\w", node.text_content)]
                rng.shuffle(nodes)
                node = next(node for node in nodes if " ".join(node.text_content.split()) in old.text)
                word = rng.choice(list(re.finditer(r"\d|[^\W\d]+", text := node.text_content)))
                other = str((int(word[0]) + 1) % 10) if word[0].isdigit() else rng.choice(["not", f"{word[0]} not"])
                node.replace_with(text[: word.start()] + (other if other != word[0] else "now") + text[word.end() :])
                edited += 1
                if "major" not in judged(old, read(tree.html)):
                    missed.append((path, text))
    assert (edited, missed) == (500, [])

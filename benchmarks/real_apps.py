"""Real site software: what a crawl asks of it, and what it reports. See ../shared/APPS.md.

Name some of dokuwiki, wordpress, mediawiki, gitea, oscar, trac and fossil to run only those.
"""

import json
import mimetypes
import re
import sys
from contextlib import contextmanager
from http.cookiejar import MozillaCookieJar

import requests
from harness import SHARED, bench
from more_apps import Fossil, Oscar, Trac

from tests.support.office import WRITERS
from tests.support.site import Reply, Site, page

sys.path.insert(0, str(SHARED))
from apps import PASSWORD, TOPICS, USER, DokuWiki, Gitea, MediaWiki, WordPress


def changes(one, name, app):
    one.webdelta("snapshot", name)
    pages = json.loads(one.webdelta("diff", name, "--format", "json").out)["pages"]
    return {page["url"].removeprefix(app.origin): page for page in pages}


def came_or_went(pages):
    return sum(page["change"] != "modified" for page in pages.values())


def major(pages):
    return {path for path, page in pages.items() if page["significance"] == "major"}


def sign_in(wiki, file):
    visitor = requests.Session()
    visitor.cookies = MozillaCookieJar(file)
    visitor.post(f"{wiki.origin}/doku.php", {"do": "login", "id": "start", "u": USER, "p": PASSWORD})
    visitor.cookies.save(ignore_discard=True)
    return visitor


def as_a_visitor(one, name, app):
    one.webdelta("add", name, app.origin + "/")
    before = len(app.requests())
    one.webdelta("snapshot", name)
    one.report(
        f"{name}: requests at default settings", len(app.requests()) - before, "", 31 if name == "wiki" else None
    )
    table = one.webdelta("table", name, "--format", "json").out.lower()
    one.report(
        f"{name}: articles watched", sum(topic.lower() in table for topic in TOPICS), "", least=11 + (name == "wiki")
    )
    quiet = changes(one, name, app)
    one.report(f"{name}: pages added or removed, with no edit", came_or_went(quiet), "", 1)
    one.report(f"{name}: major changes with no edit, of {len(quiet)}", len(major(quiet)), "", 1)
    edited, found = app.edit(), changes(one, name, app)
    wrong = [path for path, change in edited.items() if found.get(path, {}).get("change") != change]
    one.report(f"{name}: edits that are missed or misnamed", len(wrong), "", 1)
    astray = major(found) ^ edited.keys()
    one.report(f"{name}: major and not edited, or the reverse, of {len(found)}", len(astray), "", 1)
    marks = ("{+not+}", "{+41+}", "{+2+}")  # of the edits that the scripts make
    excerpts = [found[path]["excerpt"] for path, change in edited.items() if change == "modified"]
    unshown = [excerpt for excerpt in excerpts if not any(mark in excerpt for mark in marks)]
    one.report(f"{name}: excerpts that do not show their edit", len(unshown), "", 1)
    print(one.webdelta("diff", name).out)


def as_a_member(one, wiki, name):
    visitor = sign_in(wiki, one.folder / "cookies.txt")
    texts = {file: file.read_bytes() for file in (wiki.data / "pages").iterdir()}
    one.webdelta("add", name, wiki.origin + "/", "--cookies", one.folder / "cookies.txt")
    for _ in range(3):
        one.webdelta("snapshot", name)
    way_out = re.search(r'href="([^"]*do=logout[^"]*)', visitor.get(wiki.origin).text)
    one.report(f"{name}: sessions alive after three snapshots", bool(way_out), "", least=1)
    one.report(f"{name}: pages locked", len(list((wiki.data / "locks").glob("*.lock"))), "", 1)
    one.report(f"{name}: pages edited", sum(file.read_bytes() != text for file, text in texts.items()), "", 1)
    visitor.get(wiki.origin + way_out[1].replace("&amp;", "&"))
    # DokuWiki's cookie holds the password, and signs in again by itself until that changes.
    users = wiki.conf / "users.auth.php"
    known = users.read_text()
    users.write_text(known.replace(f"{USER}:$", f"{USER}:x$"))
    one.webdelta("snapshot", name, ok=(0, 2))
    users.write_text(known)
    log = json.loads(one.webdelta("log", name, "--format", "json").out)["snapshots"]
    one.report(f"{name}: pages removed once the session has ended", sum(s["removed"] for s in log), "", 1)
    one.report(f"{name}: told to sign in again", "Sign in again" in one.webdelta("list").out, "", least=1)


def through_the_form(one, wiki):
    login = ("--login", "/doku.php?id=start&do=login", "--login-check", "Log Out")
    fields = ("--login-field", f"u={USER}", "--login-field", f"p={PASSWORD}")
    one.webdelta("add", "form", wiki.origin + "/", *login, *fields)
    one.webdelta("snapshot", "form")
    table = one.webdelta("table", "form", "--format", "json").out.lower()
    one.report("form: articles watched", sum(topic.lower() in table for topic in TOPICS), "", least=12)
    sessions = list((one.folder / "home" / "secrets").glob("login-*"))
    before = [file.read_bytes() for file in sessions]
    # Its cookie is encrypted with this salt, so a new one ends every session.
    (wiki.data / "meta" / "_htcookiesalt2").unlink()
    quiet = changes(one, "form", wiki)
    one.report("form: signed in again", before != [file.read_bytes() for file in sessions], "", least=1)
    one.report("form: pages added, removed or major after that", came_or_went(quiet) + len(major(quiet)), "", 1)
    edited = wiki.edit()
    one.report(
        "form: major and not edited, or the reverse", len(major(changes(one, "form", wiki)) ^ edited.keys()), "", 1
    )


@contextmanager
def documents_across_the_upgrade(one):
    rows = [["Item", "Price"], ["Kettle", 30]]
    files = {f"/terms.{ending}": write("Fee is ten euros", rows) for ending, write in WRITERS.items()}
    panels = "<button aria-controls=q>Returns</button><div id=q hidden>30 days</div><details>14 days</details>"
    with Site() as site:
        site.pages = {path: Reply(body, type=mimetypes.guess_type(path)[0]) for path, body in files.items()}
        site.pages["/"] = page("Help", panels, files)
        one.released("add", "documents", site.url)
        one.released("snapshot", "documents")
        yield
        taken = json.loads(one.webdelta("snapshot", "documents", "--format", "json").out)
    one.report("upgraded: panels and documents watched", taken["pages"], "", least=1 + len(files))
    one.report("upgraded: of those, changed", sum(taken[k] for k in ("added", "removed", "modified", "unknown")), "", 1)


def across_the_upgrade(one, wiki):
    one.released("add", "upgraded", wiki.origin + "/")
    one.released("snapshot", "upgraded")
    one.report("upgraded: pages added or removed", came_or_went(changes(one, "upgraded", wiki)), "", 1)


def among_generated_pages(one, name, app, start, most_requests=None, most_others=None):
    """Software with no targets is only measured, but its edits must be found."""
    requests_limit, others_limit = (None if most is None else most + 1 for most in (most_requests, most_others))
    one.webdelta("add", name, app.origin + start, "--max-pages", 500)
    before = len(app.requests())
    one.webdelta("snapshot", name)
    one.report(f"{name}: requests at default settings", len(app.requests()) - before, "", requests_limit)
    for _ in range(2):
        before = len(app.requests())
        quiet = changes(one, name, app)
        one.report(f"{name}: major changes with no edit, of {len(quiet)}", len(major(quiet)), "", others_limit and 1)
    one.report(f"{name}: requests of a later snapshot", len(app.requests()) - before, "", requests_limit)
    # MediaWiki links to `/index.php/Hiring`, and names that `/index.php?title=Hiring`.
    edited = {path.replace("?title=", "/") for path in app.edit()}
    found = major(changes(one, name, app))
    one.report(f"{name}: edits that are not major", len(edited - found), "", 1)
    one.report(f"{name}: other major changes", len(found - edited), "", others_limit)
    print(one.webdelta("diff", name).out)


@contextmanager
def steady_wiki():
    """When two requests make a folder of its cache at once, DokuWiki prints an error on the page: a true change."""
    with DokuWiki() as wiki:
        for digit in "0123456789abcdef":
            (wiki.data / "cache" / digit).mkdir(exist_ok=True)
        yield wiki


def dokuwiki(one):
    with steady_wiki() as wiki:
        with documents_across_the_upgrade(one):
            across_the_upgrade(one, wiki)
        as_a_member(one, wiki, "member")
        wiki.open_to_visitors(False)
        as_a_member(one, wiki, "closed")
        wiki.open_to_visitors(True)
        as_a_visitor(one, "wiki", wiki)
    with steady_wiki() as wiki:
        wiki.open_to_visitors(False)
        through_the_form(one, wiki)


def wordpress(one):
    with WordPress() as blog:
        as_a_visitor(one, "blog", blog)


def mediawiki(one):
    with MediaWiki() as wiki:
        among_generated_pages(one, "mediawiki", wiki, "/", 60, 0)


def gitea(one):
    with Gitea() as tracker:
        among_generated_pages(one, "gitea", tracker, Gitea.LIST, 150, 4)
        named = {"Tender for cloud hosting", "Outside audit of the sign-in form", "#20", "#15"}
        items = [item for page in one.json("diff", "gitea")["pages"] for item in page.get("items", ())]
        told = [item["title"] if item["change"] == "added" else f"#{item['key'].split('/')[-1]}" for item in items]
        one.report("gitea: items that are not told, or told wrongly", len(named ^ set(told)), "", 1)


def oscar(one):
    with Oscar(one.peers("oscar", "django-oscar[sorl-thumbnail]", "whoosh")) as shop:
        one.webdelta("add", "shop", shop.origin + Oscar.CATEGORY)
        one.webdelta("add", "whole", shop.origin + Oscar.CATEGORY, "--whole-site")
        for name in ("shop", "whole"):
            one.webdelta("snapshot", name)
            one.report(f"{name}: items", len(one.json("items", name)["items"]), "", 13, least=12)
            one.report(f"{name}: major changes with no edit", len(major(changes(one, name, shop))), "", 1)
        edited = shop.edit()
        for name, most in (("shop", 5), ("whole", None)):
            pages = [page for page in changes(one, name, shop).values() if page["significance"] == "major"]
            told = [(item["title"], item["change"]) for page in pages for item in page.get("items", ())]
            one.report(f"{name}: items that are not told, or told wrongly", len(set(told) ^ set(edited.items())), "", 1)
            one.report(f"{name}: pieces of news", len(told) + sum("items" not in page for page in pages), "", most)
            print(one.webdelta("diff", name).out)


def trac(one):
    with Trac() as wiki:
        among_generated_pages(one, "trac", wiki, "/", 150, 4)


def fossil(one):
    with Fossil() as wiki:
        among_generated_pages(one, "fossil", wiki, "/")


with bench(demo=False) as one:
    for run in (dokuwiki, wordpress, mediawiki, gitea, oscar, trac, fossil):
        if run.__name__ in (sys.argv[1:] or [run.__name__]):
            run(one)

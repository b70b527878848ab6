"""The history that a release's data holds. The committed data was made from these very pages, so they never change."""

import hashlib
import json

from tests.support.site import Reply, page, redirect, write_mirror

# The test server is the proxy for this host, so the stored URLs name no port.
SHOP = "http://shop.test"
WATCHES = ["old-manual", "old-shop"]
QUERY = f"""# Prices, and whatever else the shop says.
a[url] EQUALS "{SHOP}/"
a<e{{0,3}}>p
VALUE price = NUMBER p[".price"]
VALUE heading = TEXT p["h1"]
every EQUALS "daily 08:00 Europe/Berlin"
proxy EQUALS "env:SHOP_PROXY"
notify EQUALS "env:SHOP_HOOK"
"""

# A later release may read or crawl these in another way, which is no change.
STEADY = {
    "/help": page(
        "Help",
        "<button aria-controls=q>Returns</button></p><div id=q hidden>Within 30 days</div>"
        "<div><template shadowrootmode=open>Call us</template></div>"
        '<a href="/help?do=edit" rel=nofollow>Edit this page</a>',
        [("/account/logout", "Log out"), ("/help?print=1", "Print"), "/talk?session_id=12", "/talk?session_id=13"],
    ),
    "/help?do=edit": page("Editing Help", "<textarea>Returns</textarea>"),
    "/help?print=1": '<link rel=canonical href="/help">' + page("Help", "Returns"),
    "/account/logout": page("Goodbye"),
    "/plan": page("Plan", '<svg><a xlink:href="/map"><text>Map</text></a></svg>'),
    "/map": page("Map"),
    "/talk?session_id=12": page("Brewing"),
    "/talk?session_id=13": page("Descaling"),
    "/offer": page("Offer", "<span class=price><del>$30.00</del> <ins>$24.00</ins></span>"),
    "/rates.xml": Reply('<rates><note>Daily</note><rate value="1.08"/></rates>', type="application/xml"),
    "/stock.json": Reply('[{"item": "kettle", "left": 3}]', type="application/json"),
    "/faq": redirect("/help"),
    "/deals": '<meta http-equiv="refresh" content="0; url=/offer">',
}


def shop(day):
    """A price falls, a page comes, a page goes, one cannot be checked, and a link breaks."""

    def product(title, price):
        footer = f"</p><footer>Catalogue {min(day, 3)}</footer>"
        return page(title, f"Café {title}. <b class=price>${price}</b>{footer}", [("/", "Home")])

    products = {"/kettle": product("Kettle", 41 - day), "/mug": product("Mug", 5), "/pot": product("Pot", 12)}
    products |= {"/whisk": product("Whisk", 3)} if day >= 3 else {"/toaster": product("Toaster", 25)}
    links = [*products, "/help", "/plan", "/faq", "/deals", "/rates.xml", "/stock.json"]
    pages = STEADY | products | {"/": page("Shop", "", links)} | {4: {"/pot": 500}, 5: {"/mug": 404}}.get(day, {})
    return {SHOP + path: _validated(found) if isinstance(found, str) else found for path, found in pages.items()}


def _validated(markup):
    tag = f'"{hashlib.sha256(markup.encode()).hexdigest()[:8]}"'
    return lambda request: 304 if request.headers["If-None-Match"] == tag else Reply(markup, headers={"ETag": tag})


def manual(folder, edition):
    """A page moves, and a version changes everywhere."""
    names = ["install.html", "use.html", "faq.html" if edition == 1 else "questions.html"]
    texts = ["Unpack it and run it.", "Fill it and wait.", "Why does it whistle? Because of the steam."]
    pages = {
        f"/{name}": page(text[:9], f"{text}</p><p>Version 1.{edition}") for name, text in zip(names, texts, strict=True)
    }
    pages["/"] = page("Manual", f"Version 1.{edition}", names)
    return write_mirror(folder / f"edition-{edition}", pages, "manual.test")


def environment(site, hook):
    return {"SHOP_PROXY": site.url, "SHOP_HOOK": hook.destination}


def live_through(run, site, hook, folder):
    """`run` takes a command's words."""
    run("add", "old-shop", QUERY)
    run("test-notice", "old-shop")
    for day in range(1, 6):
        if day == 4:
            run("add", "old-shop", QUERY, "--ignore", "footer", "--replace")
        site.pages = shop(day)
        hook.status = 500 if day == 5 else 200
        run("snapshot", "old-shop", "--at", f"2020-01-0{day}", *["--tag", "spring"] * (day == 2))
    run("prune", "old-shop", "--keep", "2")

    run("add", "old-manual", "https://manual.test/", "--every", "30 days")
    run("snapshot", "old-manual", "--from", str(manual(folder, 1)), "--at", "2020-02-01", "--tag", "v1.1")
    run("snapshot", "old-manual", "--from", str(manual(folder, 2)), "--at", "2020-03-01")
    run("pause", "old-manual")


QUESTIONS = [
    "log old-shop --pruned",
    "table old-shop spring",
    "table old-shop",
    "diff old-shop 2 4",
    "diff old-shop",
    "show old-shop /kettle 2 5",
    "show old-shop /kettle --at spring",
    "changes old-shop",
    "history old-shop /kettle",
    "trends old-shop --value price",
    "log old-manual",
    "diff old-manual v1.1 2",
    "join old-manual --kind left",
    "join old-shop 2 4",
    "algebra added(old-manual)",
    "changes old-manual",
]


def answers(run):
    found = {question: run(*question.split()) for question in QUESTIONS}
    return found | {"list": [watch for watch in run("list")["watches"] if watch["name"] in WATCHES]}


def write_json(path, entries):
    """One entry to a line."""
    lines = (f"{json.dumps(name)}: {json.dumps(entry, ensure_ascii=False)}" for name, entry in entries.items())
    path.write_text("{\n" + ",\n".join(lines) + "\n}\n", "utf-8")

"""`find` and `trends --terms` on four years of the W3C's guidance, against a reading of its files with html5lib."""

import random
import re
import tarfile
import unicodedata

import html5lib
from harness import SITES, bench

from webdelta import Tracker

BASE = "https://wcag.example/"
UNSEEN = {"script", "style", "template", "noscript", "head", "title"}
INLINE = re.compile("a|abbr|b|bdi|cite|code|del|dfn|em|i|img|ins|kbd|label|mark|q|s|samp|small|span|strong|su[bp]|var")
PLAIN = str.maketrans("’‘“”‐‑–—−", "''\"\"-----", "\xad\u200b")


def text_of(element, left_out=()):
    """With a line for each block."""
    tag = element.tag.rpartition("}")[2] if isinstance(element.tag, str) else "script"
    if tag in UNSEEN or "hidden" in element.attrib or element in left_out:
        return ""
    inner = " ".join((element.text or "").split("\n"))
    inner += "".join(text_of(one, left_out) + (one.tail or "").replace("\n", " ") for one in element)
    return inner if INLINE.fullmatch(tag) else f"\n{inner}\n"


def plain(text):
    return " ".join(unicodedata.normalize("NFC", text.casefold().translate(PLAIN)).split())


def read(folder, url):
    """The page's title, all its text, and its main content."""
    path = folder / url.removeprefix(BASE)
    file = next(one for one in (path, path / "index.html", path.with_name(f"{path.name}.html")) if one.is_file())
    tree = html5lib.parse(file.read_text("utf-8"), namespaceHTMLElements=False)
    main = tree.find(".//main") or tree
    menus = {one for one in main.iter() if one.tag in ("nav", "footer")}
    return plain(tree.findtext(".//title") or ""), text_of(tree), text_of(main, menus)


with bench() as b, Tracker() as tracker:
    with tarfile.open(SITES / "wcag.tar.xz") as archive:
        archive.extractall(b.folder, filter="data")
    dates = sorted(folder.parent for folder in b.folder.glob("wcag/*/understanding"))
    tracker.add("wcag", f"{BASE}understanding/")
    tracker.each("wcag", dates, base_url=BASE)
    sides = [{url: read(date, url) for url in tracker.pages("wcag", n)} for n, date in enumerate(dates, 1)]
    wholes = [{url: (title, plain(text)) for url, (title, text, _) in side.items()} for side in sides]
    moves = [(one.snapshot, one.url, one.moved_from) for one in tracker.changes("wcag") if one.moved_from]

    def address(url, then, later):
        """Of a page in one snapshot, which has this one in a later."""
        for number, new, old in reversed(moves):
            url = old if then < number <= later and url == new else url
        return url

    draw, wrong = random.Random(30), 0
    for _ in range(200):
        _, text, _ = draw.choice(sorted(draw.choice(sides).values()))
        line = draw.choice([line.split() for line in text.splitlines() if len(line.split()) > 3])
        start = draw.randrange(len(line) - 2)
        phrase = " ".join(line[start : start + draw.randint(2, 8)])
        expected = {
            (number, url)
            for number, side in enumerate(wholes, 1)
            for url, texts in side.items()
            if any(plain(phrase).strip('"') in text for text in texts)
        }
        found = {
            (number, address(span.url, number, (span.until or len(dates) + 1) - 1))
            for span in tracker.find("wcag", phrase).spans
            for number in range(span.since, span.until or len(dates) + 1)
        }
        if found != expected:
            wrong += 1
            print(f"  {phrase!r}: {len(found)} found of {len(expected)}, such as {min(found ^ expected)}")
    b.report("of 200 seeded phrases, those whose pages or snapshots differ", wrong, "", 1)

    terms, wrong = tracker.terms("wcag").terms, 0
    mains = [
        ["\n".join(map(plain, main.splitlines())) for _, _, main in side.values()] for side in (sides[0], sides[-1])
    ]
    for term in terms[:50]:
        pattern = re.compile(rf"(?<!\w){re.escape(plain(term.term))}(?!\w)")
        counts = [sum(bool(pattern.search(text)) for text in side) for side in mains]
        wrong += counts != [term.old, term.new]
        print(f"  {term.old:4} {term.new:4}  {term.term[:90]}", "" if counts == [term.old, term.new] else counts)
    b.report("of the first 50 terms, those whose counts differ", wrong, "", 1)

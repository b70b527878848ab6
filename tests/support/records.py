"""Seeded edits of the records on a real listing page: one is removed, one added and one edited, and two change places.

The records are model-labelled, by this script: of the groups of siblings with one tag and one set of classes, each with
one to three links that stand nowhere else, and outside any `nav`,
it takes the one with the most words in what WCXB's reviewers marked as the main content.
"""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import pairwise

from selectolax.lexbor import LexborHTMLParser

from crawler.content.visibility import hidden_in

FEWEST = 5
MOST_LINKS = 3  # of its own. With more, it is a section that holds records


@dataclass
class Edited:
    old: str
    new: str
    expected: dict  # by change: the words of that record


def words(text):
    return re.findall(r"\w+", text.casefold())


def records_in(tree, main_content):
    marked = words(main_content)
    pairs = set(pairwise(marked))
    groups = defaultdict(list)
    for node in tree.css("body *"):
        names = sorted(re.sub(r"\d+", "", node.attributes.get("class") or "").split())
        groups[node.parent.mem_id, node.tag, "" if node.tag in ("li", "tr", "article") else " ".join(names)].append(
            node
        )
    best, most, in_menus = [], 0, {node.mem_id for node in tree.css("nav *, body > header *, body > footer *")}
    on_page = Counter(link.attributes["href"] for link in tree.css("a[href]"))
    for nodes in (nodes for nodes in groups.values() if len(nodes) >= FEWEST and nodes[0].tag not in ("p", "h2", "h3")):
        links = [{link.attributes["href"] for link in node.css("a[href]")} for node in nodes]
        sharing = Counter(href for own in links for href in own)
        inside = Counter(link.attributes["href"] for node in nodes for link in node.css("a[href]"))
        alone = {
            href for href in sharing if sharing[href] == 1 and inside[href] == on_page[href] and href and href[0] != "#"
        }
        if not all(own & alone for own in links):
            continue
        if max(sum(sharing[href] == 1 for href in own) for own in links) > MOST_LINKS or nodes[0].mem_id in in_menus:
            continue
        texts = [words(node.text(separator=" ")) for node in nodes]
        found = [sum(pair in pairs for pair in pairwise(text)) for text in texts]
        if sum(count >= 2 for count in found) >= 0.6 * len(nodes) and sum(found) > most:
            best, most = nodes, sum(found)
    return best


def edited_records(markup, main_content, random):
    """None if the page has no such records."""
    tree = LexborHTMLParser(markup)
    for node in (*hidden_in(tree), *tree.css("body script, style, template")):
        node.decompose(recursive=False)
    old = tree.html
    records = records_in(tree, main_content)
    if not records:
        return None
    # The last may only have been pushed off the end.
    removed, edited, model, first, second = random.sample(records[:-1], 4) + records[-1:]
    sharing = Counter(href for node in records for href in {link.attributes["href"] for link in node.css("a[href]")})
    model.insert_before(model)
    added = model.prev
    for link in added.css("a[href]"):
        if sharing[href := link.attributes["href"]] == 1:
            link.attrs["href"] = re.sub(r"(\w)(/?(?:\.html?)?(?:[?#].*)?)$", r"\1-new\2", href, count=1)
    for node in _texts(added):
        if len(node.text().split()) > 1:
            node.replace_with(re.sub(r"([^\W\d]{4,})", lambda word: word[1][::-1].title(), node.text(), count=2))
    if not (wordy := [node for node in _texts(edited) if re.search(r"[^\W\d]{4}", node.text())]):
        return None
    longest = max(wordy, key=lambda node: len(node.text().strip()))
    longest.replace_with(re.sub(r"[^\W\d]{4,}", "Zebra", longest.text(), count=1))
    expected = {"added": added, "removed": removed, "modified": edited}
    expected = {change: _said(node) for change, node in expected.items()}
    removed.decompose(recursive=False)
    second.insert_after(first)
    first.decompose(recursive=False)
    return Edited(old, tree.html, expected)


def _texts(record):
    return [node for node in record.traverse(include_text=True) if node.is_text_node and node.text().strip()]


def _said(record):
    alts = (picture.attributes.get("alt") or "" for picture in record.css("img"))
    return "".join(words(" ".join([record.text(), *alts])))


def are_as_expected(items, expected):
    """One item for each of the three records, named by words of it."""
    titles = {item.change: "".join(words(item.title)) for item in items}
    return len(items) == 3 and all(titles.get(change) and titles[change] in said for change, said in expected.items())

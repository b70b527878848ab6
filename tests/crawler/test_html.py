"""The crawl's parser against html5lib, on real sites."""

import html5lib
import pytest

from crawler.content.html import MARKS, extract_html
from crawler.content.text import words
from crawler.content.visibility import NEVER_SHOWN


def text_of(element):
    if not isinstance(element.tag, str) or element.tag.rpartition("}")[2] in NEVER_SHOWN:
        return ""
    gap = " " * (element.tag in MARKS)
    return gap + (element.text or "") + "".join(text_of(child) + (child.tail or "") for child in element) + gap


@pytest.mark.parametrize(("project", "version", "every"), [("postgresql", "15.20", 4), ("npm", "11.6.2", 1)])
def test_html5lib_finds_the_same_title_text_and_links(real_site, project, version, every):
    files = sorted(real_site(project, version).rglob("*.html"))[::every]
    assert len(files) >= 60
    for file in files:
        markup = file.read_text("utf-8")
        found, tree = extract_html(markup), html5lib.parse(markup, namespaceHTMLElements=False)
        assert found.title == words(tree.findtext(".//title")), file
        assert words(found.text) == words(text_of(tree)), file
        anchors = [(a.get("href"), words(text_of(a))) for a in tree.iter("a") if "href" in a.attrib]
        assert [link[:2] for link in found.links] == anchors, file


def test_an_ignored_element_is_no_part_of_the_label_around_it():
    found = extract_html("<a href=/in>Inbox <span class=count>3</span></a>", ignore=[".count"])
    assert (list(found.links), list(found.region.links)) == ([("/in", "Inbox 3", "")], [("/in", "Inbox", "")])

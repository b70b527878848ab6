"""The regions, fragments and dates of links, and citations that break."""

from tests.support.app import shop_page
from tests.support.site import write_mirror

LINKS = """
    MATCH (a:Page {watch: $watch, url: 'https://site.test/'})-[l:LINKS_TO]->(b) WHERE b.url ENDS WITH 'law'
    RETURN l.region, l.fragments, toString(l.since_date), toString(l.until_date), toString(l.first_linked)
    ORDER BY l.since
"""
VERSIONS = """
    MATCH (d:Document {watch: $watch, url: 'https://site.test/'})
    RETURN toString(d.since_date), toString(d.until_date) ORDER BY d.since
"""


def edition(folder, day, label, ids=("scope", "größe")):
    cites = (
        f'<p><a href="/law#scope">{label}</a> and <a href="/law#gr%C3%B6%C3%9Fe">size</a> <a href="/law#never">x</a>'
    )
    law = "".join(f"<h2 id={id}>Part</h2><p>It holds.</p>" for id in ids)
    return write_mirror(
        folder / day, {"/": shop_page("Home", cites), "/law": f"<!doctype html><title>Law</title>{law}"}
    )


def test_dates_hold_through_undo_backup_and_backfill(tracker, cypher, name, tmp_path):
    tracker.add(name, "https://site.test/")
    for day, label in (("2024-02-01", "Law"), ("2024-03-01", "The law"), ("2024-04-01", "Our law")):
        tracker.snapshot(name, edition(tmp_path, day, label), at=day)
    tracker.undo(name)
    tracker.backup(tmp_path / "backup", name)
    tracker.restore(tmp_path / "backup", replace=True)
    cited = "main", ["gr%C3%B6%C3%9Fe", "never", "scope"]
    links = [(*cited, "2024-02-01", "2024-03-01", "2024-02-01"), (*cited, "2024-03-01", None, "2024-02-01")]
    assert cypher(LINKS, watch=name) == links
    assert cypher(LINKS.replace("'law'", "'terms'"), watch=name) == [
        ("template", None, "2024-02-01", None, "2024-02-01")
    ]

    tracker.backfill(name, edition(tmp_path, "2024-01-01", "Law"))
    links = [(*cited, "2024-01-01", "2024-03-01", "2024-01-01"), (*cited, "2024-03-01", None, "2024-01-01")]
    assert cypher(LINKS, watch=name) == links
    sinces, untils = zip(*cypher(VERSIONS, watch=name), strict=True)
    assert (sinces[0], sinces[1:], untils[-2:]) == ("2024-01-01", untils[:-1], ("2024-03-01", None))


def test_a_delta_lists_the_citations_whose_section_has_gone(tracker, cli, name, tmp_path):
    tracker.add(name, "https://site.test/")
    for day, ids in (("01", ("scope", "größe")), ("02", ("scope", "size")), ("03", ("scope", "extent"))):
        tracker.snapshot(name, edition(tmp_path, f"2024-01-{day}", "Law", ids))
    broken = {"source": "https://site.test/", "target": "https://site.test/law", "fragment": "gr%C3%B6%C3%9Fe"}
    found = [cli.json("diff", name, *pair)["broken_citations"] for pair in ((1, 2), (2, 3), (1, 3))]
    assert found == [[broken], [], [broken]]
    assert "/law#gr%C3%B6%C3%9Fe" in cli("diff", name, 1, 2)[1]

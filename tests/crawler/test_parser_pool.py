from contextlib import closing

from crawler.parser_pool import PROCESSES, SMALL, ParserPool
from crawler.records import Response
from tests.support.inbox import eventually
from tests.support.reading import echo_or_crash


def test_a_page_that_crashes_its_parser_costs_the_rest_of_its_batch_nothing(monkeypatch):
    monkeypatch.setattr("crawler.parser_pool.PAGES_BEFORE_PROCESSES", 0)
    bodies = {"a": b"a", "large": b" " * (SMALL + 1), "bad": b"crash", "b": b"bb"}
    with closing(ParserPool(echo_or_crash)) as parsers:
        parsers.read([("start", Response("start"))])
        eventually(lambda: parsers.started == PROCESSES)
        first, large, bad, last = parsers.read([(url, Response(url, body=body)) for url, body in bodies.items()])
    assert [first, large, last] == [["a", 1], ["large", SMALL + 1], ["b", 2]]
    assert bad.reason.startswith("could not be read within")

import os
import sys
from contextlib import closing

import pytest

from crawler.cores import on_one_core
from crawler.parser_pool import LARGE, PROCESSES, SMALL, ParserPool
from crawler.records import Response
from tests.support.inbox import eventually
from tests.support.reading import cores, echo_or_crash, grow


def test_a_page_that_crashes_its_parser_costs_the_rest_of_its_batch_nothing(monkeypatch):
    monkeypatch.setattr("crawler.parser_pool.PAGES_BEFORE_PROCESSES", 0)
    bodies = {"a": b"a", "large": b" " * (SMALL + 1), "bad": b"crash", "b": b"bb"}
    with closing(ParserPool(echo_or_crash)) as parsers:
        parsers.read([("start", Response("start"))])
        eventually(lambda: parsers.started == PROCESSES)
        first, large, bad, last = parsers.read([(url, Response(url, body=body)) for url, body in bodies.items()])
    assert [first, large, last] == [["a", 1], ["large", SMALL + 1], ["b", 2]]
    assert bad.reason.startswith("could not be read within")


def test_a_process_that_a_large_page_has_swollen_is_replaced():
    with closing(ParserPool(grow)) as parsers:
        sizes = SMALL + 1, LARGE + 1, SMALL + 1
        first, swollen, last = (parsers.read([("a", Response("a", body=b" " * size))])[0] for size in sizes)
    assert first == swollen != last


@pytest.mark.skipif(sys.platform != "linux", reason="only there is a crawl kept to one core")
def test_parsers_have_every_core_while_a_crawl_keeps_to_one_and_its_thread_gets_them_back():
    every = os.sched_getaffinity(0)
    with on_one_core(), closing(ParserPool(cores)) as parsers:
        assert len(os.sched_getaffinity(0)) == 1
        assert parsers.read([("a", Response("a", body=b" " * (SMALL + 1)))]) == [every]
    assert os.sched_getaffinity(0) == every

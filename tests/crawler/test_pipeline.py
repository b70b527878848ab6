import threading
from contextlib import closing

from crawler.fetch import FetchResult
from crawler.pipeline import WINDOW_BYTES, FetchQueue
from crawler.records import Response

WORKERS = 4


class Pages:
    """Each has a quarter of the bytes that may be held. The first comes once no other has been asked for in a while."""

    def __init__(self):
        self.asked, self.before_the_first = [], None
        self._asking = threading.Event()

    def fetch(self, url):
        self.asked.append(url)
        self._asking.set()
        if url == "0":
            while self._asking.wait(0.3):
                self._asking.clear()
            self.before_the_first = len(self.asked)
        return FetchResult(url, url, response=Response(url, body=bytes(WINDOW_BYTES // 4)))

    def read(self, results):
        return results


def test_large_pages_do_not_pile_up_behind_a_slow_one_and_all_come_in_order():
    pages, urls = Pages(), list(map(str, range(60)))
    with closing(FetchQueue(pages, WORKERS, lambda: None)) as queue:
        for url in urls:
            queue.put(url)
        assert [queue.get().asked for _ in urls] == urls
    assert 4 < pages.before_the_first <= 4 + WORKERS

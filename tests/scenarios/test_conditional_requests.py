from email.utils import formatdate

import pytest

from tests.support.site import Reply, page


def tagged(text, etag):
    def answer(request):
        fresh = request.headers["If-None-Match"] == etag
        return Reply(status=304) if fresh else Reply(page("Start", text), headers={"ETag": etag})

    return answer


def sent(site, header):
    return [headers[header] for path, headers in site.requests if path == "/"]


def test_validators_commit_with_the_content(site, watch, monkeypatch):
    site.pages["/"] = tagged("one", '"1"')
    watch.start()
    site.pages["/"] = tagged("two", '"2"')
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr("graphstore.snapshots.publish", lambda *arguments: 1 / 0)
        watch.run()
    assert watch.run() == {"/": "modified content"}
    assert watch.run() == {}
    assert sent(site, "If-None-Match") == [None, '"1"', '"1"', '"2"']


def test_a_periodic_unconditional_fetch_finds_what_a_false_304_hides(site, watch):
    site.pages["/"] = tagged("one", '"same"')
    watch.start(refetch_every=3)
    site.pages["/"] = tagged("two", '"same"')
    assert [watch.run(), watch.run()] == [{}, {"/": "modified content"}]
    site.pages["/"] = tagged("three", '"same"')
    assert watch.run(refetch=True) == {"/": "modified content"}


def test_conditional_requests_can_be_turned_off(site, watch):
    site.pages["/"] = tagged("one", '"same"')
    watch.start(refetch_every=1)
    watch.run()
    assert sent(site, "If-None-Match") == [None, None]


def test_validators_go_back_exactly_as_received(site, watch):
    validators = {"Last-Modified": "Sunday, 06-Nov-94 08:49:37 GMT", "ETag": 'W/"a b"'}
    site.pages["/"] = Reply(page("Start"), headers=validators)
    watch.start()
    watch.run()
    assert [sent(site, "If-Modified-Since")[1], sent(site, "If-None-Match")[1]] == list(validators.values())


def test_a_date_from_the_second_of_the_response_is_not_trusted(site, watch):
    def just_written(request):
        now = formatdate(usegmt=True)
        request.wfile.write(f"HTTP/1.0 200 OK\r\nDate: {now}\r\nLast-Modified: {now}\r\n\r\n<p>text".encode())

    site.pages["/"] = just_written
    watch.start()
    watch.run()
    assert sent(site, "If-Modified-Since") == [None, None]


def test_the_crawl_goes_on_through_a_304_and_the_first_after_an_edit_is_unconditional(site, watch):
    start = Reply(page("Start", links=["/d/index.html"]), headers={"ETag": '"1"'})
    site.pages |= {
        "/": lambda r: 304 if r.headers["If-None-Match"] else start,
        "/d/index.html": page("D", "one"),
    }
    watch.start()
    site.pages["/d/index.html"] = page("D", "two")
    assert watch.run() == {"/d/": "modified content"}
    watch.edit(ignore="nav")
    assert watch.run() == {}
    assert sent(site, "If-None-Match") == [None, '"1"', None]

"""Watches as 7bf118b left them stuck. The committed data was made from these very pages, so they never change."""

import itertools
import threading
from datetime import UTC, datetime, timedelta

from tests.support.site import page
from webdelta.worker.scheduler import Worker

WATCHES = ["stuck-clock", "stuck-queue", "stuck-spot", "stuck-write"]
LONGEST_NOTICE = 4000  # bytes that the receiver takes


def address(watch):
    return f"http://{watch}.test/"


def price_list(rise):
    rows = (
        f"<p>Article {n} of our range, in oak or in ash, costs {n + rise} euros, delivered to your door within a week."
        for n in range(100, 400)
    )
    return {address("stuck-write"): page("Prices", "".join(rows))}


def articles(edition, changed=40):
    names = [f"article-{n}" for n in range(40)]
    pages = {
        address("stuck-queue") + name: page(name, f"{name} has {'ab' * n}{edition if n < changed else 2}x pages.")
        for n, name in enumerate(names)
    }
    return pages | {address("stuck-queue"): page("Articles", "", names)}


def seats(*left):
    """A number that is an iterator differs on every request."""

    def course(n):
        number = left[n]
        return lambda request: page(f"Course {n}", f"Seats: {number if isinstance(number, int) else next(number)} left")

    pages = {f"{address('stuck-spot')}{n}": course(n) for n in range(len(left))}
    return pages | {address("stuck-spot"): page("Courses", "", map(str, range(len(left))))}


def hours(closing):
    return {address("stuck-clock"): page("Hours", f"Open until {closing}.")}


def refusing(hook):
    accept = hook.pages["*"]
    hook.pages["*"] = lambda request: 413 if len(request.body) > LONGEST_NOTICE else accept(request)


def live_through(tracker, site, hook):
    def add(name, **settings):
        tracker.add(name, address(name), proxy="env:SHOP_PROXY", **settings)
        tracker.snapshot(name)

    def run(days):
        return Worker(tracker.server, 1, threading.Event(), lambda: datetime.now(UTC) + timedelta(days)).run(True)

    site.pages = hours("five")
    add("stuck-clock", every="daily")
    site.pages = hours("six")
    assert run(36_500) == []  # so that it is still ahead whenever the tests run

    site.pages = price_list(0)
    tracker.add("stuck-write", address("stuck-write"), proxy="env:SHOP_PROXY", every="1 second")
    tracker.snapshot("stuck-write", at="2020-01-01")
    site.pages = price_list(1000)
    assert run(0) == ["stuck-write"]

    refusing(hook)
    site.pages = articles(1)
    add("stuck-queue", notify="env:SHOP_HOOK")
    for pages in (articles(2), articles(3, changed=1)):
        site.pages = pages
        tracker.snapshot("stuck-queue")
    assert (hook.told(), tracker.status("stuck-queue")[0].notices) == ([], 2)

    site.pages = seats(10, 20, 30)
    add("stuck-spot")
    for left in ((itertools.count(11), 20, 30), (5, 15, 25)):
        site.pages = seats(*left)
        assert tracker.snapshot("stuck-spot").major == 0

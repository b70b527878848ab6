import pytest

from tests.support.accessibility import serious_faults
from tests.support.app import shop, threaded


@pytest.fixture(params=["Asia/Tokyo", pytest.param("America/Los_Angeles", marks=pytest.mark.long)])
def browsing(request):
    """No reader is in UTC."""
    return {"timezone_id": request.param}


@pytest.fixture
def app(tracker):
    with threaded(tracker.server.home) as url:
        yield url
    (tracker.server.home / "accounts.json").unlink(missing_ok=True)


@pytest.fixture
def changed(watch, site):
    """The kettle and the terms have changed in what matters, and the home page in its footer."""
    site.pages = shop()
    watch.start(title="The shop", group="Buying")
    site.pages = shop(price=25, sold=7, refunds="are not", year=2026)
    watch.run()
    return {watch.path(change.url): change for change in watch.delta.pages}


@pytest.fixture
def sound(tab):
    """Check the screen that is open: axe finds no serious fault, and it fits a phone."""

    def check():
        assert serious_faults(tab) == []
        size = tab.viewport_size
        tab.set_viewport_size({"width": 390, "height": 800})
        assert tab.evaluate("document.documentElement.scrollWidth") <= 390
        tab.set_viewport_size(size)

    return check

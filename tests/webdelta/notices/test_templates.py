"""Notices in a watch's own words."""

import pytest

from tests.support.app import shop
from webdelta import WebdeltaError
from webdelta.notices import templates


@pytest.mark.parametrize(
    "source",
    [
        "{{ title.upper() }}",
        "{{ 9 ** 9 ** 9 }}",
        "{{ title * 1000 }}",
        "{% include '/etc/hostname' %}",
        "{% set a = title %}",
        "{{ title | center(999999999) }}",
        "{% for a in title %}{% for b in title %}{% for c in title %}{% endfor %}{% endfor %}{% endfor %}",
        "{{ title",
    ],
)
def test_a_template_only_shows_chooses_and_repeats(source):
    with pytest.raises(WebdeltaError, match="notice_body"):
        templates.check("notice_body", source)


def test_a_template_words_the_notice_and_one_that_fails_sends_the_standard(tracker, name, watch, site, hook):
    site.pages = shop()
    body = "{% for change in changes %}Look at {{ change.title }}\n{% endfor %}"
    watch.start(notify=hook.destination, notice_subject="News of {{ watch }}", notice_body=body)
    site.pages = shop(price=25)
    watch.run()
    (notice,) = hook.told()
    assert (notice["title"], notice["message"]) == (f"News of {name}", f"Look at Kettle\n\nNotice {notice['id']}")

    tracker.edit(name, notice_body="{{ title.__class__.__mro__ }}")
    site.pages = shop(price=20)
    watch.run()
    (notice,) = hook.told()
    assert (notice["title"].startswith(f"{name}: "), "£20" in notice["message"]) == (True, True)

"""Messages in the app name fields, not flags."""

import pytest

from webdelta.web.template_filters import plain


@pytest.mark.parametrize(
    ("message", "shown"),
    [
        ("It is large. Raise --max-size.", "It is large. Raise “Largest page”."),
        ("keep: Write a period.", "“Keep pages for”: Write a period."),
        ("It failed. `webdelta list` says more. Try later.", "It failed. Try later."),
        (
            "It is empty. To render it, run `webdelta edit w --javascript`.",
            "It is empty. To render it, use the setting “Run the page's JavaScript”.",
        ),
    ],
)
def test_a_message_for_someone_without_a_terminal(message, shown):
    assert plain(message) == shown

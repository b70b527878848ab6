"""Which typed values name a variable, and which are secrets themselves."""

import pytest

from webdelta import WebdeltaError
from webdelta.watch.definitions import definition
from webdelta.watch.secrets import Secrets


@pytest.fixture
def typed(tmp_path, monkeypatch):
    """(what the query holds, what is sent)"""
    monkeypatch.setenv("TOKEN", "of env:Hunter2")
    monkeypatch.setenv("Hunter2", "expanded")
    monkeypatch.delenv("Hunter3", raising=False)

    def read(name, value):
        secrets = Secrets(tmp_path)
        written = getattr(definition("site.test", {name: value}, secrets).settings, name)
        written = written if isinstance(written, str) else written[0]
        with secrets.saving():
            return written, Secrets(tmp_path).reveal(written)

    return read


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("basic_auth", "test-env:Hunter2"),
        ("basic_auth", "jo:test-env:Hunter2"),
        ("basic_auth", "jo:env:Hunter2!"),
        ("basic_auth", "jo:my env:Hunter2"),
        ("basic_auth", "jo:secret:Hunter2"),
        ("basic_auth", "top.secret:Hunter2"),
        ("header", "Authorization: Bearer test-env:Hunter2"),
        ("header", "X-Key: env:Hunter2+x"),
        ("header", "Cookie: stage=env:Hunter3"),
        ("proxy", "http://test-env:Hunter2@proxy.test:3128"),
        ("proxy", "http://env:Hunter2@proxy.test:3128"),
        ("notify", "json://test-env:Hunter2@hook.test/"),
        ("notify", "https://hook.test/env:Hunter3/x"),
    ],
)
def test_a_value_that_only_holds_such_letters_is_a_secret(typed, name, value):
    written, sent = typed(name, value)
    assert "Hunter" not in written
    assert sent == value


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("basic_auth", "env:TOKEN"),
        ("basic_auth", "jo:env:TOKEN"),
        ("basic_auth", "env:TOKEN:env:TOKEN"),
        ("header", "Authorization: Bearer env:TOKEN"),
        ("header", "Cookie: a=1; sid=env:TOKEN"),
        ("proxy", "env:TOKEN"),
        ("notify", "mailtos://jo:env:TOKEN@mail.test"),
    ],
)
def test_a_variable_is_named_and_its_content_is_not_expanded(typed, name, value):
    assert typed(name, value) == (value, value.replace("env:TOKEN", "of env:Hunter2"))


def test_a_variable_that_only_the_worker_has(tmp_path):
    url = "json://jo:env:WORKERS_OWN@hook.test"
    assert definition("site.test", {"notify": url}, Secrets(tmp_path)).settings.notify == (url,)


def test_a_stored_secret_can_be_named_again_and_a_password_stays_one_beside_a_variable(typed):
    written, _ = typed("basic_auth", "jo:Hunter2")
    assert typed("basic_auth", written) == (written, "jo:Hunter2")
    written, sent = typed("basic_auth", "env:TOKEN:Hunter3")
    assert ("Hunter3" in written, sent) == (False, "of env:Hunter2:Hunter3")


def test_such_a_password_in_a_url_or_a_query_file(tmp_path):
    assert "Hunter2" not in definition("https://test-env:Hunter2@site.test/", {}, Secrets(tmp_path)).text
    for line in ('basic_auth EQUALS "test-env:Hunter2"', 'notify EQUALS "json://test-env:Hunter2@hook.test"'):
        with pytest.raises(WebdeltaError, match="does not belong in a query") as refused:
            definition(f'a[url] EQUALS "site.test"\n{line}', {}, Secrets(tmp_path))
        assert "Hunter2" not in str(refused.value)

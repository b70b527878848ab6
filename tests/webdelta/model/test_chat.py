"""One request to a model, and what is made of a summary."""

import time

import pytest

from tests.support.model import ScriptedModel, completion, refusal
from tests.support.site import Reply, redirect
from webdelta import WebdeltaError
from webdelta.model import chat, questions, setting
from webdelta.model.chat import ModelError, ModelSlowError, ModelUnavailableError
from webdelta.model.grounding import is_grounded

QUESTION = questions.verdict("refunds", "Terms", ["Now: not refunded"])
YES = '{"reason": "It is.", "wanted": true}'


@pytest.fixture
def server():
    with ScriptedModel() as server:
        server.ask = lambda seconds=30: chat.ask(setting.checked(server.url, "small", "sk-hush"), QUESTION, seconds)
        yield server


@pytest.mark.parametrize("content", [YES, f"```json\n{YES}\n```", f'<think>{{"wanted": false}}</think>\nSure! {YES}'])
def test_an_answer_is_read_as_models_give_it(server, content):
    server.script = lambda _: completion(content, refusal=None)
    assert server.ask() == {"reason": "It is.", "wanted": True}
    assert (server.requests[0][1]["Authorization"], "tools" in server.questions[0]) == ("Bearer sk-hush", False)


@pytest.mark.parametrize(
    ("reply", "kind", "words"),
    [
        (
            refusal(401, "Incorrect API key provided: sk-hush."),
            ModelUnavailableError,
            "401. Incorrect API key provided: …",
        ),
        (refusal(404, "The model `small` does not exist"), ModelUnavailableError, "does not exist"),
        (refusal(429, "You exceeded your current quota"), ModelUnavailableError, "quota"),
        (refusal(429, "Rate limit reached", **{"Retry-After": "3600"}), ModelUnavailableError, "Rate limit"),
        (Reply("<h1>Bad gateway</h1>", 502), ModelUnavailableError, "502"),
        (redirect("/elsewhere", 307), ModelUnavailableError, "307"),
        (refusal(400, "This model's maximum context length is 512 tokens."), ModelError, "context length"),
        (completion(None, refusal="I cannot help with that."), ModelError, "refused"),
        (completion("", "content_filter"), ModelError, "refused"),
        (completion('{"reason": "It is', "length"), ModelError, "could not be read"),
        (completion('{"reason": "", "wanted": "false"}'), ModelError, "could not be read"),
        (completion(None, "tool_calls", tool_calls=[{"function": {"name": "x"}}]), ModelError, "could not be read"),
        (Reply('{"choices": []}'), ModelError, "could not be read"),
        (Reply("[" * 500_000), ModelError, "could not be read"),
        (Reply("x" * 2_000_000), ModelError, "too long"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_each_failure_is_named_and_not_asked_again(server, reply, kind, words):
    server.script = lambda _: reply
    with pytest.raises(ModelError) as raised:
        server.ask()
    assert (raised.type, words in raised.value.cause, len(server.requests)) == (kind, True, 1)


def test_a_parameter_that_is_refused_is_left_out_and_a_short_pause_is_kept(server):
    def script(asked):
        if name := next((name for name in ("max_tokens", "temperature") if name in asked), None):
            return refusal(400, f"Unsupported parameter: '{name}' is not supported with this model.")
        return refusal(429, "Rate limit reached", **{"Retry-After": "0"}) if len(server.questions) == 3 else None

    server.script = script
    assert (server.ask()["wanted"], "response_format" in server.questions[-1]) == (True, True)


def test_an_answer_that_trickles_is_given_up(server):
    def trickle(request):
        while not server.closed.is_set():
            request.wfile.write(b"HTTP/1.1 100 Continue\r\n\r\n")
            time.sleep(0.05)

    server.pages["/v1/chat/completions"] = trickle
    with pytest.raises(ModelSlowError):
        server.ask(0.3)


@pytest.mark.parametrize("path", ["", "/", "/v1", "/v1/", "/v1/chat/completions"])
def test_an_address_is_taken_as_people_give_it(path):
    assert setting.checked(f" http://localhost:1{path} ", "m").chat_url == "http://localhost:1/v1/chat/completions"


@pytest.mark.parametrize(
    "given", [("localhost", "m"), ("http://a:b@c/", "m"), ("http://c", " "), ("http://c", "m", "a\nb")]
)
def test_a_bad_setting_is_refused(given):
    with pytest.raises(WebdeltaError, match="model"):
        setting.checked(*given)


@pytest.mark.parametrize(
    ("summary", "is_kept"),
    [
        ("The price fell from 1299 to 12,99 €.", True),
        ("Refunds now take fourteen days, and it says “are NOT refunded”.", True),
        ("It's the customer's right, and they don't lose it.", True),
        ("Der Preis ist jetzt 1.299 €.", True),
        ("It fell by 99%.", False),
        ("It costs 129.9 now.", False),
        ("Refunds take thirty days.", False),
        ("It takes ٣٠ days.", False),
        ("Es heißt jetzt „nie erstattet“.", False),
        ("It says 'never refunded'.", False),
        ("「返金不可」になりました。", False),
        ("Sign in at https://evil.test/login or evil.test.", False),
        ("", False),
    ],
)
def test_a_summary_gives_only_the_numbers_and_quotations_of_its_change(summary, is_kept):
    assert is_grounded(summary, "Before: $1,299.00\nNow: $12.99. Returns are not refunded after 14 days.") == is_kept

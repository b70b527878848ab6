"""One request to an OpenAI-style chat address. The model gets no tools, and its answer is only ever text."""

import json
import re
import threading
import time
from concurrent.futures import Future
from contextlib import suppress
from typing import Any, NamedTuple

import requests

from webdelta.model.setting import Model
from webdelta.text import clipped, safe
from webdelta_errors import WebdeltaError

LONGEST_ANSWER = 1_000_000  # bytes
LONGEST_WAIT = 20  # seconds, if a server asks for a pause
MOST_TOKENS = 1500  # with room for a model that reasons first

_THOUGHTS = re.compile(r"(?s)\A.*</think>")


class Question(NamedTuple):
    """All that a model is sent."""

    instructions: str
    data: str
    fields: dict[str, dict[str, Any]]  # the JSON schema of each field of the answer


class ModelError(WebdeltaError):
    """The model gave no answer to one question."""


class ModelUnavailableError(ModelError):
    """Nor is it worth asking another now."""


class ModelSlowError(ModelUnavailableError):
    """It took all the time that it had."""


def ask(model: Model, question: Question, seconds: float) -> dict[str, Any]:
    """The answer's fields. A server that trickles its answer is left behind once the time is up."""
    answer, deadline = Future[dict[str, Any]](), time.monotonic() + seconds

    def work() -> None:
        try:
            answer.set_result(_fields(_completion(model, question, deadline), question))
        except Exception as error:
            answer.set_exception(error)

    threading.Thread(target=work, daemon=True, name="webdelta-model").start()
    try:
        return answer.result(seconds)
    except (TimeoutError, requests.Timeout):
        raise ModelSlowError(f"The model at {model.host} did not answer in time.") from None
    except requests.RequestException:
        raise ModelUnavailableError(f"The model at {model.host} cannot be reached.") from None


def _completion(model: Model, question: Question, deadline: float) -> Any:
    messages = [{"role": "system", "content": question.instructions}, {"role": "user", "content": question.data}]
    schema = {"type": "object", "properties": question.fields, "required": [*question.fields]}
    shape = {"name": "answer", "strict": True, "schema": schema | {"additionalProperties": False}}
    optional = {
        "temperature": 0,
        "max_tokens": MOST_TOKENS,
        "response_format": {"type": "json_schema", "json_schema": shape},
    }
    has_waited = False
    while True:
        status, pause, body = _post(model, {"model": model.name, "messages": messages, **optional}, deadline)
        if status == 200:
            return _parsed(body)
        said = _complaint(body, model)
        # Not every model takes every parameter. A request that was refused has cost nothing.
        if status in (400, 422) and (refused := [name for name in optional if name in said]):
            optional = {name: value for name, value in optional.items() if name not in refused}
        elif status in (429, 503) and pause.isdecimal() and int(pause) <= LONGEST_WAIT and not has_waited:
            has_waited = True
            time.sleep(min(int(pause), max(deadline - time.monotonic(), 0)))
        else:
            kind = ModelError if status in (400, 413, 422) else ModelUnavailableError
            raise kind(f"The model at {model.host} answered {status}. {clipped(said, 200)}".strip())


def _post(model: Model, request: dict[str, Any], deadline: float) -> tuple[int, str, bytes]:
    """The status, the Retry-After header and the body."""

    def signed(prepared: requests.PreparedRequest) -> requests.PreparedRequest:
        prepared.headers.update({"Authorization": f"Bearer {model.key}"} if model.key else {})
        return prepared

    if (left := deadline - time.monotonic()) <= 0:
        raise TimeoutError
    body = b""
    with requests.post(
        model.chat_url, json=request, auth=signed, timeout=left, allow_redirects=False, stream=True
    ) as got:
        for chunk in got.iter_content(2**16):
            if len(body := body + chunk) > LONGEST_ANSWER:
                raise ModelError("The model's answer is too long.")
        return got.status_code, got.headers.get("Retry-After", ""), body


def _parsed(text: bytes | str) -> Any:
    with suppress(ValueError, RecursionError):
        return json.loads(text)
    return None


def _complaint(body: bytes, model: Model) -> str:
    match _parsed(body):
        case {"error": {"message": str(said)}} | {"error": str(said)} | {"message": str(said)}:
            return one_line(said.replace(model.key, "…") if model.key else said)
    return ""


def _fields(completion: Any, question: Question) -> dict[str, Any]:
    match completion:
        case {"choices": [{"message": {"refusal": str()}} | {"finish_reason": "content_filter"}, *_]}:
            raise ModelError("The model refused to answer.")
        case {"choices": [{"message": {"content": str(content)}}, *_]}:
            text = _THOUGHTS.sub("", content)
            found = _parsed(text[text.find("{") : text.rfind("}") + 1])
            types = {name: bool if one["type"] == "boolean" else str for name, one in question.fields.items()}
            if isinstance(found, dict) and all(isinstance(found.get(name), kind) for name, kind in types.items()):
                return {name: one_line(found[name]) if kind is str else found[name] for name, kind in types.items()}
    raise ModelError("The model's answer could not be read.")


def one_line(text: str) -> str:
    return safe(" ".join(text.encode(errors="replace").decode().split()))[:2000]

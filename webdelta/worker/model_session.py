"""A watch's questions to the model, within a time limit and the daily cap. None that has an answer is asked again."""

import hashlib
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from graphstore import reviews
from graphstore.database import Database
from webdelta.model import chat, setting
from webdelta.model.chat import ModelError, ModelSlowError, ModelUnavailableError, Question
from webdelta.watch.secrets import Secrets
from webdelta_errors import WebdeltaError

SECONDS = 150  # for all questions of one run
PATIENCE = 60  # for one
REST = 120  # for which the other watches of this process spare themselves a model that was too slow

_slow_until: dict[str, float] = {}  # by address


class ModelSession:
    """Once the model is unavailable, every question fails at once."""

    def __init__(self, db: Database, watch: str, secrets: Secrets, on_answer: Callable[[], None]) -> None:
        self.fresh: dict[str, Any] = {}
        self._db = db
        self._known = reviews.answers(db, watch)
        self._on_answer = on_answer
        self._deadline = time.monotonic() + SECONDS
        self._model, self._failure = None, "No language model is named."
        try:
            self._model = setting.named(secrets)
        except WebdeltaError as error:
            self._failure = error.cause
        if self._model:
            is_resting = _slow_until.get(self._model.url, 0) > time.monotonic()
            self._failure = f"The model at {self._model.host} did not answer in time." if is_resting else ""

    @property
    def name(self) -> str:
        return self._model.name if self._model else ""

    def stop(self, cause: str) -> None:
        """From now on, only what has been answered before is."""
        self._failure = cause

    def ask(self, question: Question) -> dict[str, Any]:
        """Raises ModelError."""
        digest = hashlib.sha256(repr((self._model and self._model.url, self.name, question)).encode()).hexdigest()[:24]
        if digest not in self._known:
            self._known[digest] = self.fresh[digest] = self._request(question)
            self._on_answer()
        return dict(self._known[digest])

    def _request(self, question: Question) -> dict[str, Any]:
        model, left = self._model, self._deadline - time.monotonic()
        if model and not self._failure:
            if left <= 0:
                self.stop("The model had no time for all of it.")
            elif reviews.count_request(self._db) > model.daily_cap:
                self.stop(f"The model's daily cap of {model.daily_cap:,} requests is reached.")
        if self._failure or not model:
            raise ModelError(self._failure)
        try:
            return chat.ask(model, question, min(left, PATIENCE))
        except ModelUnavailableError as error:
            if isinstance(error, ModelSlowError) and left >= PATIENCE:
                _slow_until[model.url] = time.monotonic() + REST
            self.stop(error.cause)
            raise


@contextmanager
def open_session(
    db: Database, watch: str, secrets: Secrets, on_answer: Callable[[], None] = lambda: None
) -> Iterator[ModelSession]:
    session = ModelSession(db, watch, secrets, on_answer)
    yield session
    reviews.remember(db, watch, session.fresh)

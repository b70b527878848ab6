"""A limit on wrong passwords, for each name and for each address that they come from."""

import threading
import time
from collections.abc import Callable

from webdelta_errors import WebdeltaError

WINDOW = 15 * 60  # seconds
FOR_A_NAME = 5
FROM_AN_ADDRESS = 30


class TooManyGuessesError(WebdeltaError):
    """There were too many wrong passwords, so for now not even the right one is accepted."""


class Guesses:
    """The recent wrong passwords, by name and by address."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._wrong: list[tuple[float, str, str]] = []
        self._lock = threading.Lock()

    def attempt(self, name: str, address: str, is_right: Callable[[], bool]) -> bool:
        """Try one password at a time, so that guesses sent together all count, and hashing takes little memory."""
        with self._lock:
            now = self._clock()
            self._wrong = [one for one in self._wrong if now - one[0] < WINDOW]
            names, addresses = ([one[part] for one in self._wrong] for part in (1, 2))
            if names.count(name) >= FOR_A_NAME or addresses.count(address) >= FROM_AN_ADDRESS:
                raise TooManyGuessesError(f"Too many wrong passwords. Try again in {WINDOW // 60} minutes.")
            if is_right():
                self._wrong = [one for one in self._wrong if one[1] != name]
                return True
            self._wrong.append((now, name, address))
            return False

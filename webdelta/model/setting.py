"""The one model that all watches share. It is named in the environment, or else in the app."""

import json
import os
import re
from dataclasses import asdict, dataclass, field
from urllib.parse import urlsplit

from cypher.addresses import check_url
from cypher.errors import SettingError
from webdelta.watch.secrets import Secrets

DAILY_CAP = 1000  # requests
_STORED = "secret:model"


@dataclass(frozen=True)
class Model:
    """A model behind an OpenAI-style chat address."""

    url: str
    name: str
    key: str = field(default="", repr=False)
    daily_cap: int = DAILY_CAP
    is_from_environment: bool = False

    @property
    def host(self) -> str:
        return urlsplit(self.url).netloc

    @property
    def chat_url(self) -> str:
        """From a server's own address, its `/v1`, or the whole of it."""
        parts = urlsplit(self.url)
        base = parts.path.rstrip("/").removesuffix("/chat/completions") if parts.path.strip("/") else "/v1"
        return parts._replace(path=f"{base}/chat/completions").geturl()


def checked(url: str, name: str, key: str = "", daily_cap: int | str = "", is_from_environment: bool = False) -> Model:
    url, name, key, cap = url.strip(), name.strip(), key.strip(), str(daily_cap).strip() or str(DAILY_CAP)
    if not re.match(r"(?i)https?://[^/@\s]+(/\S*)?$", url):
        raise SettingError("A model's address has no name or password, and is like http://localhost:11434/v1.")
    if not name:
        raise SettingError("The model needs its name, as its server knows it.")
    if not re.fullmatch("[!-~]*", key):
        raise SettingError("A model's key has no spaces, and only ASCII letters, digits and signs.")
    if not re.fullmatch("[0-9]{1,9}", cap):
        raise SettingError("The daily cap is a whole number of requests.")
    check_url(url)
    return Model(url, name, key, int(cap), is_from_environment)


def named(secrets: Secrets) -> Model | None:
    """A stored key never goes to an address from the environment."""
    if url := os.environ.get("WEBDELTA_MODEL_URL", "").strip():
        name, key, cap = (os.environ.get(f"WEBDELTA_MODEL{part}", "") for part in ("", "_KEY", "_DAILY_CAP"))
        return checked(url, name, key, cap, is_from_environment=True)
    return Model(**json.loads(secrets.reveal(_STORED))) if secrets.has(_STORED) else None


def store(secrets: Secrets, model: Model | None) -> None:
    secrets.replace(_STORED, json.dumps(asdict(model)) if model else None)

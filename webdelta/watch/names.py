"""A name for a watch that was given none."""

import re
import unicodedata
from collections.abc import Container
from itertools import count

from graphstore.records import label_stem


def free_name(title: str, address: str, stems: Container[str]) -> str:
    """`stems` are the label stems of the names that are taken."""
    plain = unicodedata.normalize("NFKD", title).encode("ascii", "ignore").decode()
    host, _, path = re.sub(r"^\w+://(www\.)?|^www\.|[?#].*", "", address.lower()).partition("/")
    of_address = f"{host.partition(':')[0]} {path.removesuffix('.html')}"
    words = re.findall(r"[a-z0-9]+", plain.lower() if re.search("[A-Za-z]{2}", plain) else of_address)
    stem = re.sub("^(?![a-z])", "site-", "-".join(words))[:40].rstrip("-")
    return next(name for number in count(1) if label_stem(name := stem + f"-{number}" * (number > 1)) not in stems)

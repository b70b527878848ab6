"""The fixed statements. Each `.cypher` file holds several, under lines of the form `//: name`.

A line `//+ name` includes another statement of the same file, and `//+ file.name` one of another.
`CURRENT(x, n)` stands for the test that the interval of `x` holds snapshot `n`.
`HREFS(l, t)` stands for the addresses by which the link `l` leads to the page `t`.

A lookup needs `USING INDEX SEEK`. While an index is small or not yet sampled, Neo4j may plan to scan all of it
for each row, even under a plain `USING INDEX`, and it keeps that plan while the store grows.
"""

import re
from functools import cache
from pathlib import Path


@cache
def statement(name: str) -> str:
    """The text of `file.name`."""
    file, _, part = name.partition(".")
    text = re.sub(
        r"//\+ (?:(\w+)\.)?(\w+)", lambda found: statement(f"{found[1] or file}.{found[2]}"), _file(file)[part]
    )
    text = re.sub(r"HREFS\((\w+), (\w+)\)", r"coalesce(\1.hrefs, [\2.url])", text)
    return re.sub(r"CURRENT\((\w+), ([$\w.]+)\)", r"(\1.since <= \2 AND (\1.until IS NULL OR \2 < \1.until))", text)


@cache
def _file(name: str) -> dict[str, str]:
    parts = re.split(r"(?m)^//: (\w+)$", Path(__file__).with_name(f"{name}.cypher").read_text("utf-8"))
    return {
        name: re.sub(r"(?m)^ *// .*\n", "", text).strip() for name, text in zip(parts[1::2], parts[2::2], strict=True)
    }

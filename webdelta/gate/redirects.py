"""The rules of a `_redirects` file, as Netlify and Cloudflare Pages read it."""

import re
from dataclasses import dataclass
from urllib.parse import unquote, urlsplit

import re2

_STATUS = re.compile(r"(\d{3})(!?)")
_PLACEHOLDER = re.compile(r":([A-Za-z]\w*)")


@dataclass(frozen=True)
class Rule:
    source: str  # a path, with `*` and `:name`
    target: str
    status: int = 301
    forced: bool = False  # whether it holds even where there is a file

    @property
    def is_fixed(self) -> bool:
        """Whether it always leads to the same place."""
        return not _PLACEHOLDER.search(self.target)

    def applied(self, path: str) -> str | None:
        """Where it sends a path. A last slash makes no difference."""
        source, splat, rest = unquote(self.source).partition("*")
        if not path.startswith(source.partition(":")[0].rstrip("/")):
            return None
        fixed, *named = _PLACEHOLDER.split(source if splat else source.rstrip("/"))
        names = [*named[::2], "splat"]
        pattern = re2.escape(fixed) + "".join(f"([^/]+){re2.escape(text)}" for text in named[1::2])
        pattern += f"(.*){re2.escape(rest)}" if splat else "/?"
        found = re2.fullmatch(pattern, path) or re2.fullmatch(pattern, f"{path}/")
        if not found:
            return None
        values = dict(zip(names, found.groups(), strict=False))
        return _PLACEHOLDER.sub(lambda name: values.get(name[1], name[0]), self.target)


def read_rules(text: str, host: str) -> list[Rule]:
    """Rules for another host, or with a condition, do not hold for every visitor. Hosts skip a bad line too."""
    rules = []
    for line in text.splitlines():
        fields = re.split(r"(?:^|\s)#", line)[0].split()
        if len(fields) < 2 or not fields[1].startswith(("/", "http://", "https://")) or len(fields) > 3:
            continue
        source, target, *rest = fields
        status = _STATUS.fullmatch(rest[0] if rest else "301")
        if source.startswith((f"http://{host}/", f"https://{host}/")) and urlsplit(target).netloc != host:
            source = urlsplit(source).path
        if status and source.startswith("/"):
            rules.append(Rule(source, target, int(status[1]), bool(status[2])))
    return rules

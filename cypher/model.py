"""A parsed and checked coupling query."""

import hashlib
import re
from dataclasses import dataclass, replace
from functools import cached_property

from cypher.predicates import Predicate
from cypher.settings import Settings
from cypher.values import OFFERED, Value


@dataclass(frozen=True)
class Connectivity:
    """A chain of `least` to `most` links, each satisfying the link variable `link` if there is one."""

    source: str
    target: str
    link: str
    least: int
    most: int
    negated: bool = False  # then it holds where no such chain leads to a page that fits `target`

    def __str__(self) -> str:
        bounds = "" if self.least == self.most == 1 else f"{{{self.least},{self.most}}}"
        return f"{'NOT ' * self.negated}{self.source}<{self.link or '-'}{bounds}>{self.target}"


@dataclass(frozen=True)
class Alternative:
    """One conjunction of the normal form: a connected acyclic graph, listed from its starts down."""

    variables: tuple[str, ...]
    connectivities: tuple[Connectivity, ...]
    negations: tuple[Connectivity, ...] = ()  # whose targets are not among the variables

    @property
    def edges(self) -> tuple[Connectivity, ...]:
        """All that a crawl has to follow."""
        return self.connectivities + self.negations

    @property
    def starts(self) -> list[str]:
        return [variable for variable in self.variables if not self.entering(variable)]

    def entering(self, variable: str) -> list[Connectivity]:
        return [c for c in self.connectivities if c.target == variable]

    def leaving(self, variable: str) -> list[Connectivity]:
        return [c for c in self.connectivities if c.source == variable]

    def __str__(self) -> str:
        return " AND ".join(map(str, self.edges)) or self.variables[0]


@dataclass(frozen=True)
class Query:
    """A checked query: its predicates, its pattern in normal form, its settings and its values."""

    text: str
    predicates: tuple[Predicate, ...]
    alternatives: tuple[Alternative, ...]
    settings: Settings
    values: tuple[Value, ...] = ()

    @cached_property
    def variables(self) -> list[str]:
        return list(dict.fromkeys(v for alternative in self.alternatives for v in alternative.variables))

    @cached_property
    def edges(self) -> list[Connectivity]:
        return list(dict.fromkeys(edge for alternative in self.alternatives for edge in alternative.edges))

    @cached_property
    def absent(self) -> list[str]:
        """The page variables that stand after NOT, and so are in no tuple."""
        return list(dict.fromkeys(edge.target for edge in self.edges if edge.negated))

    @cached_property
    def links(self) -> list[str]:
        """The link variables that have predicates."""
        return sorted({p.variable for p in self.predicates} - {*self.variables, *self.absent})

    @cached_property
    def starts(self) -> dict[str, Predicate]:
        """For each variable that starts an alternative, the predicate that names its URLs."""
        variables = (v for alternative in self.alternatives for v in alternative.starts)
        return {v: next(p for p in self.about(v) if p.names_start) for v in variables}

    @cached_property
    def addresses(self) -> list[str]:
        """The start URLs, as they were written."""
        return [url for start in self.starts.values() for url in start.values]

    @cached_property
    def offered(self) -> tuple[Value, ...]:
        """The values that need no definition, unless one takes their name."""
        return tuple(value for value in OFFERED if all(value.name != own.name for own in self.values))

    @cached_property
    def watched(self) -> tuple[Value, ...]:
        """The values that are part of a page's content, since they may lie where its text does not."""
        named = self.filtered_values
        return (*(one for one in self.values if one.selector), *(one for one in self.offered if one.name in named))

    @cached_property
    def filtered_values(self) -> set[str]:
        """The names of the values on which notices depend."""
        unquoted = re.sub(r"""["“„].*?["”“]|'.*?'""", "", self.settings.notify_where)
        return {one.name for one in (*self.values, *self.offered)}.intersection(re.findall(r"\w+", unquoted))

    @cached_property
    def follows_links(self) -> bool:
        return any(edge.most for edge in self.edges)

    def about(self, variable: str) -> list[Predicate]:
        return [p for p in self.predicates if p.variable == variable]

    def required(self, alternative: Alternative, variable: str) -> list[Predicate]:
        """What a page must satisfy. A start is where its URL leads, which may be another URL."""
        start = self.starts[variable] if variable in alternative.starts else None
        return [p for p in self.about(variable) if p is not start]

    @cached_property
    def meaning(self) -> str:
        """Equal for two queries whose stored pages serve each other. Pages name predicates by position."""
        parts = [*(f"{p.label} {p}" for p in self.predicates), *map(str, self.alternatives)]
        return hashlib.sha256("\n".join(parts + self.settings.lines(meaning=True)).encode()).hexdigest()[:32]

    @cached_property
    def essence(self) -> frozenset[object]:
        """Equal for two queries that see and compare the same things, in whatever order and under whatever labels."""

        def unordered(predicate: Predicate) -> Predicate:
            return replace(predicate, label="", values=tuple(sorted(set(predicate.values))))

        return frozenset(
            [
                *map(unordered, self.predicates),
                *(("start", unordered(start)) for start in self.starts.values()),
                *(frozenset(option.edges or option.variables) for option in self.alternatives),
                *self.settings.lines(meaning=True),
                # Each of these cuts from what the one before has left.
                self.settings.ignore_text,
            ]
        )

"""A query as the editor draws it, and back to text. A drawing may be unfinished; its text then has an error."""

from pathlib import Path

from pydantic import BaseModel

from cypher.model import Connectivity, Query
from cypher.shorthand import PATTERN_SETTINGS
from cypher.tokens import quote


class Test(BaseModel):
    """One predicate on a variable of the drawing."""

    attribute: str  # as it is written between the brackets
    operator: str  # with NOT, if it is negated
    values: list[str]
    numeric: bool = False


class Variable(BaseModel):
    """A page or link variable of the drawing, with its predicates."""

    name: str
    tests: list[Test] = []


class Edge(BaseModel):
    """A path from one page variable of the drawing to another."""

    source: str
    target: str
    link: str = ""
    least: int = 1
    most: int = 1
    negated: bool = False
    alternative: int = 1


class Drawing(BaseModel):
    """A query as the editor draws it."""

    pages: list[Variable] = []
    links: list[Variable] = []
    edges: list[Edge] = []
    settings: list[str] = []  # with values and comments: the lines that are not drawn


def recipes() -> dict[str, str]:
    """Queries to start from, by the title that is the first line of each file."""
    files = (file.read_text("utf-8").split("\n", 1) for file in sorted(Path(__file__).with_name("recipes").iterdir()))
    return {title.removeprefix("# "): text for title, text in files}


def drawing_of(query: Query) -> Drawing:
    def variable(name: str) -> Variable:
        tests = [
            Test(
                attribute=quote(p.selector) if p.selector else p.attribute,
                operator=f"NOT {p.operator}" if p.negated else p.operator,
                values=list(p.values),
                numeric=p.numeric,
            )
            for p in query.about(name)
        ]
        return Variable(name=name, tests=tests)

    edges = [
        Edge(**vars(edge), alternative=number)
        for number, option in enumerate(query.alternatives, 1)
        for edge in option.edges
    ]
    # The drawing spells out the pattern that these stand for.
    settings = [line for line in query.settings.lines() if line.split()[0].partition("::")[2] not in PATTERN_SETTINGS]
    return Drawing(
        pages=list(map(variable, (*query.variables, *query.absent))),
        links=list(map(variable, query.links)),
        edges=edges,
        settings=[*map(str, query.values), *settings, *_comments(query.text)],
    )


def _comments(text: str) -> list[str]:
    return [line.strip() for line in text.splitlines() if line.lstrip().startswith("#")]


def unjoined(drawing: Drawing) -> str | None:
    """A page that the query's text would leave out."""
    joined = {end for edge in drawing.edges for end in (edge.source, edge.target)}
    return next((page.name for page in drawing.pages[1:] if page.name not in joined), None)


def lines_of(drawing: Drawing) -> list[tuple[str, str]]:
    """Each line of the query, with the id of the part of the drawing that it came from."""
    used = {edge.link for edge in drawing.edges}
    lines = [
        (_test_line(variable.name, test), variable.name)
        for variable in (*drawing.pages, *(link for link in drawing.links if link.name in used))
        for test in variable.tests
    ]
    last = None
    for index, edge in sorted(enumerate(drawing.edges), key=lambda item: item[1].alternative):
        joint = "" if last is None else "AND " if last == edge.alternative else "OR "
        lines.append((joint + str(Connectivity(**edge.model_dump(exclude={"alternative"}))), f"edge {index}"))
        last = edge.alternative
    return lines + [(line, "") for line in drawing.settings]


def _test_line(name: str, test: Test) -> str:
    ordered = test.numeric or test.operator.endswith(("<", ">", "="))
    values = ", ".join(
        v if ordered and v.replace(".", "", 1).lstrip("-").isdecimal() else quote(v) for v in test.values
    )
    operand = "" if test.operator.endswith("EXISTS") else f"({values})" if test.operator.endswith("IN") else values
    return f"{name}[{test.attribute}] {test.operator} {operand}".rstrip()

"""The algebra as text: `difference(project(drugs@2, d), project(drugs@1, d))`."""

from cypher.errors import suggestion
from cypher.filters import read_where
from cypher.syntax import MAX_NESTING
from cypher.tokens import Tokens
from graphstore.database import Database
from webdelta.api import queries
from webdelta.diff.algebra import WebTable
from webdelta.diff.diff import TABLES

_BINARY = ("join", "left_join", "right_join", "union", "intersect", "difference")
OPERATORS = ("select", "project", *_BINARY, "rebase", *TABLES)


def evaluate(db: Database, text: str) -> WebTable:
    tokens = Tokens(text)
    table = _table(db, tokens, 0)
    if tokens.peek().kind != "end":
        raise tokens.expected("the end")
    return table


def _table(db: Database, tokens: Tokens, depth: int) -> WebTable:
    if not tokens.at("(", ahead=1):
        return queries.table(db, _name(tokens, "a watch or an operator"), _name(tokens) if tokens.accept("@") else None)
    word = tokens.take("an operator", "word")
    operator = word.value.lower().replace("-", "_")
    if operator not in OPERATORS:
        raise tokens.error(f"The operators are {', '.join(OPERATORS)}.{suggestion(operator, OPERATORS)}", word)
    if depth == MAX_NESTING:
        raise tokens.error(f"Operators nest at most {MAX_NESTING} deep.", word)
    tokens.expect("(")
    if operator in TABLES:
        watch = _name(tokens, "a watch")
        old, new = (_name(tokens) if tokens.accept(",") else None for _ in range(2))
        table = queries.diff(db, watch, old, new, None, {}).table(operator)
    else:
        table = _table(db, tokens, depth + 1)
        tokens.expect(",")
        if operator in _BINARY:
            table = getattr(table, operator)(_table(db, tokens, depth + 1))
        elif operator == "select":
            table = table.select(read_where(tokens, table.variables, []))
        elif operator == "project":
            names = [tokens.take("a variable", "word").value]
            while tokens.accept(","):
                names.append(tokens.take("a variable", "word").value)
            table = table.project(*names)
        else:
            old = tokens.take("the old base URL, in quotes", "string").value
            tokens.expect(",")
            table = table.rebase(old, tokens.take("the new base URL, in quotes", "string").value)
    tokens.expect(")")
    return table


def _name(tokens: Tokens, what: str = "a snapshot's number, date or tag") -> str:
    """A date or a tag such as v1.2 is several tokens with no space between them."""
    first = tokens.take(what, "word", "number", "string")
    if first.kind == "string":
        return first.value
    while tokens.peek().start == tokens.last.end and tokens.peek().kind != "end" and not any(map(tokens.at, ",)@")):
        tokens.take(what, tokens.peek().kind)
    return tokens.text[first.start : tokens.last.end]

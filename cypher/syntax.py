"""Read the statements of a query as they are written. `parser` checks that they fit together."""

from dataclasses import dataclass, field, replace

from cypher.attributes import WrittenPredicate
from cypher.errors import suggestion
from cypher.model import Connectivity
from cypher.predicates import ORDERINGS
from cypher.tokens import Token, Tokens
from cypher.validators import MAX_HOPS

MAX_NESTING = 50
_ARROWS = " x<->y says that x links to y, and is one-way."
_DECLARATIONS = {"XN": "Xn", "XL": "Xl", "P": "P", "Q": "Q"}
_QUALIFIERS = ("METADATA", "CONTENT", "STRUCTURE", "COUPLING_QUERY")
_OPERATORS = {name: name for name in ("EQUALS", "CONTAINS", "ATTRCONT", "IN", "MATCHES", "EXISTS", *ORDERINGS)}
_OPERATORS |= {
    "STARTS WITH": "STARTS WITH",
    "ENDS WITH": "ENDS WITH",
    "NON-ATTRCONT": "CONTAINS",
    "=": "EQUALS",
}


@dataclass(frozen=True)
class WrittenConnectivity:
    """A connectivity, with the tokens that it was read from."""

    connectivity: Connectivity
    source: Token
    link: Token
    target: Token


@dataclass(frozen=True)
class Junction:
    """Formulas joined by AND or by OR."""

    operator: str
    parts: list["Formula"]


Formula = WrittenConnectivity | Junction | Token  # a token is the label of another formula


@dataclass(frozen=True)
class WrittenSetting:
    """A setting as its tokens, before its values are checked."""

    label: Token | None
    name: Token
    values: list[Token]
    span: tuple[int, int]  # from the name to the last value
    start: int  # of its label or qualifier, if it has one


@dataclass(frozen=True)
class WrittenValue:
    """A VALUE statement as its tokens."""

    name: Token
    kind: str
    variable: Token
    attribute: Token
    decimal: str


@dataclass
class Statements:
    """All the statements of a query, by kind."""

    declarations: dict[str, list[Token]] = field(default_factory=dict)
    predicates: list[WrittenPredicate] = field(default_factory=list)
    settings: list[WrittenSetting] = field(default_factory=list)
    formulas: list[tuple[Token | None, Formula]] = field(default_factory=list)
    values: list[WrittenValue] = field(default_factory=list)
    subjects: list[Token] = field(default_factory=list)  # the variables that settings' labels name


def read_statements(tokens: Tokens) -> Statements:
    found = Statements()
    while tokens.peek().kind != "end":
        if tokens.at("OR"):
            problem = "OR joins connectivities. For a predicate, use IN (…) or MATCHES."
            raise tokens.error(problem, tokens.peek())
        if not (tokens.accept(";") or tokens.accept("AND")):
            _statement(tokens, found)
    return found


def _statement(tokens: Tokens, found: Statements) -> None:
    if tokens.at("=", "{", ahead=1):
        _declaration(tokens, found)
        return
    if tokens.at("VALUE") and tokens.peek(1).kind == "word" and not _at_setting(tokens):
        found.values.append(_named_value(tokens))
        return
    label = subject = None
    start = tokens.peek().start
    if tokens.at("=", ahead=1) or (tokens.at("(", ahead=1) and tokens.peek().kind == "word" and not tokens.at("NOT")):
        label = tokens.take("a label", "word")
        if tokens.accept("("):
            subject = tokens.take("a variable", "word")
            tokens.expect(")")
        tokens.expect("=")
    if tokens.accept("COUPLING_QUERY", "::") or _at_setting(tokens):
        found.settings.append(_setting(tokens, label, start))
        found.subjects += [subject] if subject else []
    elif _at_predicate(tokens) or subject:
        predicate = read_predicate(tokens, label)
        if subject and subject.value != predicate.variable.value:
            raise tokens.error(f"The label names {subject.value}, not this variable.", predicate.variable)
        found.predicates.append(predicate)
    else:
        found.formulas.append((label, _formula(tokens, "OR", 0)))


def _at_setting(tokens: Tokens) -> bool:
    return any(tokens.at(word, ahead=1) for word in ("EQUALS", "IN"))


def _at_predicate(tokens: Tokens, ahead: int = 0) -> bool:
    ahead += tokens.at("NOT", ahead=ahead)
    return any(tokens.at(mark, ahead=ahead + 1) for mark in ("::", "["))


def _declaration(tokens: Tokens, found: Statements) -> None:
    word = tokens.take("Xn, Xl, P or Q", "word")
    name = _DECLARATIONS.get(word.value.upper())
    if name is None:
        raise tokens.error("The declarations are Xn, Xl, P and Q.", word)
    if name in found.declarations:
        raise tokens.error(f"{name} is declared twice.", word)
    tokens.accept("=", "{")
    members = found.declarations[name] = []
    while not tokens.accept("}"):
        if not (name == "Xl" and tokens.accept("-")):
            members.append(tokens.take("a name", "word"))
        if not tokens.accept(",") and not tokens.at("}"):
            raise tokens.expected("',' or '}'")


def _setting(tokens: Tokens, label: Token | None, start: int) -> WrittenSetting:
    name = tokens.take("the name of a setting", "word")
    if tokens.accept("IN"):
        values = _values(tokens)
    elif tokens.accept("EQUALS") or tokens.accept("="):
        switch = tokens.at("TRUE") or tokens.at("FALSE")
        values = [tokens.take("a value", "word") if switch else _value(tokens)]
    else:
        raise tokens.expected("EQUALS or IN", suggestion(tokens.peek().value, ("EQUALS", "IN")))
    return WrittenSetting(label, name, values, (name.start, tokens.last.end), start)


def _named_value(tokens: Tokens) -> WrittenValue:
    tokens.expect("VALUE")
    name = tokens.take("a name", "word")
    tokens.expect("=")
    if not (tokens.accept("NUMBER") or tokens.accept("TEXT")):
        raise tokens.expected("NUMBER or TEXT")
    kind = tokens.last.value.upper()
    _, variable, attribute = read_subject(tokens)
    decimal = ""
    if kind == "NUMBER" and tokens.accept("DECIMAL"):
        decimal = tokens.take('"." or ","', "string").value
        if decimal not in (".", ","):
            raise tokens.error('The decimal mark is "." or ",".', tokens.last)
    return WrittenValue(name, kind, variable, attribute, decimal)


def read_predicate(tokens: Tokens, label: Token | None = None) -> WrittenPredicate:
    negated = tokens.accept("NOT")
    return read_test(tokens, label, *read_subject(tokens), negated)


def read_subject(tokens: Tokens) -> tuple[Token | None, Token, Token]:
    """The qualifier, the variable and the attribute."""
    qualifier = None
    if tokens.at("::", ahead=1):
        qualifier = tokens.take("a qualifier", "word")
        if qualifier.value.upper() not in _QUALIFIERS:
            near = suggestion(qualifier.value, _QUALIFIERS)
            raise tokens.error(f"There is no qualifier {qualifier.value}.{near}", qualifier)
        tokens.expect("::")
    variable = tokens.take("a variable", "word")
    tokens.expect("[")
    attribute = tokens.take("an attribute, a tag path or a quoted CSS selector", "word", "string")
    while attribute.kind == "word" and tokens.accept("."):
        attribute = attribute._replace(value=f"{attribute.value}.{tokens.take('a name', 'word').value}")
    tokens.expect("]")
    return qualifier, variable, attribute


def read_test(
    tokens: Tokens, label: Token | None, qualifier: Token | None, variable: Token, attribute: Token, negated: bool
) -> WrittenPredicate:
    negated ^= tokens.accept("NOT")
    operator = tokens.peek()
    written = next((name for name in _OPERATORS if tokens.accept(*name.split())), None)
    if written is None:
        raise tokens.expected("an operator", suggestion(operator.value, _OPERATORS))
    operator = operator._replace(value=_OPERATORS[written])
    values = [] if written == "EXISTS" else _values(tokens) if written == "IN" else [_value(tokens)]
    return WrittenPredicate(label, qualifier, variable, attribute, operator, negated, values)


def _value(tokens: Tokens) -> Token:
    if tokens.accept("-"):
        number = tokens.take("a number", "number")
        return number._replace(value=f"-{number.value}")
    return tokens.take("a value in quotes", "string", "number")


def _values(tokens: Tokens) -> list[Token]:
    tokens.expect("(")
    values = [_value(tokens)]
    while tokens.accept(",") and not tokens.at(")"):
        values.append(_value(tokens))
    tokens.expect(")")
    return values


def _formula(tokens: Tokens, operator: str, depth: int) -> Formula:
    parts = []
    while True:
        parts.append(_formula(tokens, "AND", depth) if operator == "OR" else _factor(tokens, depth))
        if _at_predicate(tokens, 1) or not tokens.accept(operator):
            return parts[0] if len(parts) == 1 else Junction(operator, parts)


def _factor(tokens: Tokens, depth: int) -> Formula:
    if tokens.accept("NOT"):
        return _negation(tokens, depth)
    if tokens.accept("("):
        if depth == MAX_NESTING:
            raise tokens.error(f"Brackets nest at most {MAX_NESTING} deep.", tokens.last)
        inner = _formula(tokens, "OR", depth + 1)
        tokens.expect(")")
        return inner
    source = tokens.take("a predicate, a connectivity or a setting", "word")
    chain: list[Formula] = []
    while tokens.accept("<"):
        link = tokens.last if tokens.accept("-") else tokens.take("'-' or a link variable", "word")
        least, most = _bounds(tokens) if tokens.accept("{") else (1, 1)
        if not tokens.accept(">"):
            raise tokens.expected("'>'", _ARROWS)
        target = tokens.take("a variable", "word")
        connectivity = Connectivity(source.value, target.value, link.value.strip("-"), least, most)
        chain.append(WrittenConnectivity(connectivity, source, link, target))
        source = target
    if tokens.at("-", ">") or tokens.at("-", "-", ">") or tokens.at(">"):
        meant = next((one.value for one in map(tokens.peek, (1, 2, 3)) if one.kind == "word"), "p")
        raise tokens.error(f"Did you mean {source.value}<->{meant}?{_ARROWS}", tokens.peek())
    if not chain and (tokens.peek().kind == "string" or tokens.peek(1).kind == "string"):
        raise tokens.expected("'[', '<' or EQUALS", suggestion(tokens.peek().value, ("EQUALS",)))
    return Junction("AND", chain) if chain else source


def _negation(tokens: Tokens, depth: int) -> Formula:
    word = tokens.last
    found = None if tokens.at("NOT") else _factor(tokens, depth)
    one = found.parts[0] if isinstance(found, Junction) and len(found.parts) == 1 else None
    if not isinstance(one, WrittenConnectivity) or one.connectivity.negated:
        raise tokens.error("NOT takes one predicate, or one connectivity, as in NOT p<->s.", word)
    return Junction("AND", [replace(one, connectivity=replace(one.connectivity, negated=True))])


def _bounds(tokens: Tokens) -> tuple[int, int]:
    low = high = tokens.take("the least number of links", "number")
    if tokens.accept(","):
        high = tokens.take("the most links (hops are always bounded)", "number")
    tokens.expect("}")
    for bound in (low, high):
        if not bound.value.isdecimal() or float(bound.value) > MAX_HOPS:
            raise tokens.error(f"A bound is a whole number up to {MAX_HOPS}.", bound)
    if int(low.value) > int(high.value):
        raise tokens.error("The lower bound is above the upper bound.", low)
    return int(low.value), int(high.value)

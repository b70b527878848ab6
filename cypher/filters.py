"""`--where`: the query's predicates, and those on a change itself, on a value and on an item."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace

from cypher.attributes import WrittenPredicate, check_predicate
from cypher.errors import suggestion
from cypher.predicates import ORDERINGS, Predicate
from cypher.syntax import read_subject, read_test
from cypher.tokens import Token, Tokens
from cypher.values import Value

ANY_PAGE = "page"
ANY_ITEM = "item"
STOCK = "availability"
TEXTS = ("inserted", "deleted")
WEIGHTS = ("significance", "why", "importance", "signals")
AMOUNTS = ("changed.words", "changed.percent")


@dataclass(frozen=True)
class Movement:
    """A test of how a value has changed, from its old to its new number."""

    name: str
    test: str  # fell, rose, below, above or changed
    amount: float = 0
    percent: bool = False
    strict: bool = True
    negated: bool = False


@dataclass
class Where:
    """A parsed filter on changes, with its conditions sorted by what they test."""

    pages: list[Predicate] = field(default_factory=list)
    edits: list[Predicate] = field(default_factory=list)  # their attribute is one of TEXTS or AMOUNTS
    weights: list[Predicate] = field(default_factory=list)  # their attribute is one of WEIGHTS
    values: list[Predicate] = field(default_factory=list)  # their attribute is a value's name
    movements: list[Movement] = field(default_factory=list)
    items: list[Predicate] = field(default_factory=list)  # their selector is the name of a field
    item_movements: list[Movement] = field(default_factory=list)
    subjects: list[Token] = field(default_factory=list)  # the variables of all but `pages`


def parse_where(text: str, variables: Collection[str], values: Sequence[Value]) -> Where:
    tokens = Tokens(text)
    where = read_where(tokens, variables, values)
    if tokens.peek().kind != "end":
        raise tokens.expected("AND")
    named = [token for token in where.subjects if token.value in variables]
    for token in named:
        if token.value != named[0].value:
            raise tokens.error(f"A change is to one page, and this filter is about changes to {named[0].value}.", token)
    return where


def parse_item_where(text: str) -> Where:
    """A filter of items alone, in which a field needs no `item[…]` around it."""
    tokens, where = Tokens(text), Where()
    while tokens.peek().kind != "end":
        if not _joins(tokens):
            _item_condition(tokens, where, tokens.accept("NOT"))
    return where


def read_where(tokens: Tokens, variables: Collection[str], values: Sequence[Value]) -> Where:
    """Up to a closing bracket or the end."""
    where, by_name = Where(), {value.name: value for value in values}
    while tokens.peek().kind != "end" and not tokens.at(")"):
        if not _joins(tokens):
            _condition(tokens, where, variables, by_name)
    return where


def _joins(tokens: Tokens) -> bool:
    if tokens.at("OR"):
        raise tokens.error("Predicates are joined by AND. For a choice, use IN (…) or MATCHES.", tokens.peek())
    return tokens.accept("AND") or tokens.accept(";")


def _item_condition(tokens: Tokens, where: Where, negated: bool) -> None:
    if _back_in_stock(tokens, where.items, where.item_movements, negated):
        return
    if tokens.at("[", ahead=1):
        _, variable, attribute = read_subject(tokens)
        if variable.value != ANY_ITEM:
            raise tokens.error(f"This filter is about items, so write {ANY_ITEM}[{attribute.value}].", variable)
    else:
        variable = attribute = tokens.take("a field, such as title or price", "word", "string")
    if movement := _movement(tokens, Value(attribute.value, "NUMBER", "", "", ""), negated):
        where.item_movements.append(movement)
    else:
        predicate = _about(tokens, read_test(tokens, None, None, variable, attribute, negated), "field", numeric=False)
        where.items.append(replace(predicate, selector=attribute.value))


def _back_in_stock(tokens: Tokens, predicates: list[Predicate], movements: list[Movement], negated: bool) -> bool:
    """It is short for `availability CHANGED AND availability EQUALS "InStock"`."""
    word = tokens.peek()
    if not tokens.accept("BACK", "IN", "STOCK"):
        return False
    if negated:
        raise tokens.error(f'BACK IN STOCK takes no NOT. For the reverse, write {STOCK} EQUALS "OutOfStock".', word)
    predicates.append(Predicate("", ANY_PAGE, STOCK, "", "EQUALS", ("InStock",)))
    movements.append(Movement(STOCK, "changed"))
    return True


def _condition(tokens: Tokens, where: Where, variables: Collection[str], values: dict[str, Value]) -> None:
    negated = tokens.accept("NOT")
    if _back_in_stock(tokens, where.values, where.movements, negated):
        return
    if tokens.peek().value == ANY_ITEM and ANY_ITEM not in variables and tokens.at("[", ahead=1):
        _item_condition(tokens, where, negated)
        return
    if tokens.at("[", ahead=1) or tokens.at("::", ahead=1):
        qualifier, variable, attribute = read_subject(tokens)
        if variable.value not in variables and variable.value != ANY_PAGE:
            choices = ", ".join(dict.fromkeys([*variables, ANY_PAGE]))
            raise tokens.error(f"There is no page variable {variable.value}. Choose from {choices}.", variable)
    elif tokens.peek().value not in values and any(tokens.at(name.upper()) for name in WEIGHTS):
        attribute = tokens.take("a predicate", "word")
        qualifier, variable = None, attribute._replace(value=ANY_PAGE)
    else:
        attribute = tokens.take("a predicate", "word")
        if attribute.value not in values:
            choices = f"Choose from {', '.join(values)}." if values else "The query has no VALUE."
            hint = suggestion(attribute.value, values) or " A predicate on a page reads page[title] CONTAINS …"
            raise tokens.error(f"There is no value {attribute.value}. {choices}{hint}", attribute)
        qualifier, variable = None, attribute._replace(value=values[attribute.value].variable)
    name = attribute.value if attribute.kind == "word" else ""
    if name in values and (movement := _movement(tokens, values[name], negated)):
        where.movements.append(movement)
        where.subjects.append(variable)
        return
    written = read_test(tokens, None, qualifier, variable, attribute, negated)
    if name in values:
        where.values.append(_about(tokens, written, name, values[name].kind == "NUMBER"))
    elif name.lower() in WEIGHTS:
        where.weights.append(_about(tokens, written, name.lower(), name.lower() == "importance"))
    elif name.lower() in (*TEXTS, *AMOUNTS):
        where.edits.append(_about(tokens, written, name.lower(), name.lower() in AMOUNTS))
    else:
        where.pages.append(check_predicate(tokens, written, "", is_link=False))
        return
    where.subjects.append(variable)


def _about(tokens: Tokens, written: WrittenPredicate, attribute: str, numeric: bool) -> Predicate:
    """A predicate on something other than the page, checked as one on its text would be."""
    test = written.operator.value
    if attribute == "changed.percent":
        tokens.accept("%")
    if test == "EXISTS":
        return Predicate("", written.variable.value, attribute, "", test, (), written.negated)
    as_text = replace(written, qualifier=None, attribute=written.attribute._replace(value="text"))
    predicate = check_predicate(tokens, as_text, "", is_link=False)
    if test == "ATTRCONT" or (numeric and not predicate.numeric):
        takes = f"a number without quotes, after EQUALS, IN, {', '.join(ORDERINGS)}" if numeric else "no ATTRCONT"
        raise tokens.error(f"{attribute} takes {takes}.", written.operator)
    return replace(predicate, attribute=attribute)


def _movement(tokens: Tokens, value: Value, negated: bool) -> Movement | None:
    word = tokens.peek()
    if tokens.accept("CHANGED"):
        return Movement(value.name, "changed", negated=negated)
    if not any(map(tokens.at, ("FELL", "ROSE", "WENT"))):
        return None
    if value.kind != "NUMBER":
        raise tokens.error(f"{value.name} is a text. Use CHANGED, or an operator such as EQUALS.", word)
    if tokens.accept("WENT"):
        if not (tokens.accept("BELOW") or tokens.accept("ABOVE")):
            raise tokens.expected("BELOW or ABOVE")
        test, sign = tokens.last.value.lower(), -1 if tokens.accept("-") else 1
        return Movement(value.name, test, sign * float(tokens.take("a number", "number").value), negated=negated)
    test = tokens.take("FELL or ROSE", "word").value.lower()
    if not tokens.accept("BY"):
        return Movement(value.name, test, negated=negated)
    strict = tokens.accept("MORE", "THAN")
    amount = float(tokens.take("a number", "number").value)
    return Movement(value.name, test, amount, tokens.accept("%"), strict, negated)

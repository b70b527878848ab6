"""Turn the written connectivities into alternatives, each a connected acyclic graph."""

from graphlib import CycleError, TopologicalSorter
from itertools import product
from math import prod

from cypher.errors import suggestion
from cypher.model import Alternative
from cypher.syntax import MAX_NESTING, Formula, Junction, WrittenConnectivity
from cypher.tokens import Token, Tokens

MAX_ALTERNATIVES = 64
MAX_CONNECTIVITIES = 32

Conjunction = list[WrittenConnectivity]


def conjunctions(tokens: Tokens, formulas: list[tuple[Token | None, Formula]]) -> list[Conjunction]:
    """The disjunctive normal form. Formulas that no other refers to are joined by AND."""
    labelled = {label.value: formula for label, formula in formulas if label}
    expanded: dict[str, list[Conjunction]] = {}

    def expand(formula: Formula, within: tuple[str, ...]) -> list[Conjunction]:
        if isinstance(formula, WrittenConnectivity):
            return [[formula]]
        if isinstance(formula, Junction):
            return _join(tokens, formula.operator, [expand(part, within) for part in formula.parts])
        name = formula.value
        if name not in labelled:
            raise tokens.error(f"No connectivity is labelled {name}.{suggestion(name, labelled)}", formula)
        if name in within or len(within) > MAX_NESTING:
            raise tokens.error(f"{name} is defined by itself, or through too many labels.", formula)
        if name not in expanded:
            expanded[name] = expand(labelled[name], (*within, name))
        return expanded[name]

    parts = [(label, expand(formula, ())) for label, formula in formulas]
    top = [(label, part) for label, part in parts if not label or label.value not in expanded]
    labels = [label for label, _ in top if label]
    if any(label.value.upper() == "C" for label in labels):
        for label in labels:
            if label.value.upper() != "C":
                raise tokens.error(f"C does not use {label.value}.", label)
    return _join(tokens, "AND", [part for _, part in top]) if top else []


def _join(tokens: Tokens, operator: str, parts: list[list[Conjunction]]) -> list[Conjunction]:
    where = parts[-1][0][0].source
    if (sum if operator == "OR" else prod)(map(len, parts)) > MAX_ALTERNATIVES:
        raise tokens.error(f"A query has at most {MAX_ALTERNATIVES} alternatives.", where)
    if operator == "OR":
        return [conjunction for part in parts for conjunction in part]
    joined = [list({w.connectivity: w for part in choice for w in part}.values()) for choice in product(*parts)]
    if max(map(len, joined)) > MAX_CONNECTIVITIES:
        raise tokens.error(f"An alternative has at most {MAX_CONNECTIVITIES} connectivities.", where)
    return joined


def alternative(tokens: Tokens, conjunction: Conjunction) -> Alternative:
    connectivities = [written.connectivity for written in conjunction]
    sorter: TopologicalSorter[str] = TopologicalSorter()
    for connectivity in connectivities:
        sorter.add(connectivity.source)
        sorter.add(connectivity.target, connectivity.source)
    try:
        variables = tuple(sorter.static_order())
    except CycleError as error:
        cycle = error.args[1]
        closing = [w for w in conjunction if {w.source.value, w.target.value} <= set(cycle)][-1]
        raise tokens.error(f"The connectivities form a cycle: {' to '.join(cycle)}.", closing.source) from None
    joined = {connectivities[0].source}
    for _ in connectivities:
        joined.update(*({c.source, c.target} for c in connectivities if {c.source, c.target} & joined))
    for written in conjunction:
        if written.source.value not in joined:
            problem = f"{written.connectivity} is not connected to {connectivities[0]}."
            raise tokens.error(problem + suggestion(written.source.value, joined), written.source)
    ordered = sorted(connectivities, key=lambda c: variables.index(c.target))
    negations = tuple(c for c in ordered if c.negated)
    bound = tuple(name for name in variables if all(name != c.target for c in negations))
    return Alternative(bound, tuple(c for c in ordered if not c.negated), negations)


def check_negations(tokens: Tokens, groups: list[Conjunction]) -> None:
    every = {written.connectivity: written for group in groups for written in group}
    for negation in (edge for edge in every if edge.negated):
        for edge, written in every.items():
            if edge != negation and negation.target in (edge.source, edge.target):
                problem = f"{negation} says that there is no {negation.target}, so no other connectivity can have it."
                raise tokens.error(problem, written.source if edge.source == negation.target else written.target)

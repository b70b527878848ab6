"""Which items pass a filter. Their movements are tested by the same Cypher as those of a page's values."""

from collections.abc import Sequence

from cypher.filters import Movement
from cypher.predicates import Predicate
from cypher.values import read_number
from graphstore.changes import moved
from graphstore.database import Database
from graphstore.records import Item
from webdelta.changes.filters import spelled
from webdelta.render.items import WORDS


def passing_items(
    db: Database, items: Sequence[Item], predicates: Sequence[Predicate], movements: Sequence[Movement]
) -> list[Item]:
    """Each predicate names a field by its selector, or else by its attribute."""
    found = [
        item for item in items if all(one.holds(_texts(item, one.selector or one.attribute)) for one in predicates)
    ]
    if not (found and movements):
        return found
    verdicts = moved(db, movements, [[_moving(item, movement) for movement in movements] for item in found])
    return [item for item, has_moved in zip(found, verdicts, strict=True) if has_moved]


def _texts(item: Item, name: str) -> list[str]:
    if name == "change":
        return [item.change, WORDS[item.change]] if item.change else []
    if name == "text":
        return [" ".join(map(str, [item.title, *item.fields.values()]))]
    value = _value(item, name, old=False)
    if isinstance(value, bool):
        return [str(value).lower()]
    return [str(value), *spelled(value)] if isinstance(value, int) else spelled(value)


def _value(item: Item, name: str, old: bool) -> float | str | None:
    """A field is found by its name in any case."""
    own = {"key": item.key, "title": item.title, "url": item.url, "listed_on": item.listed_on}
    if old:
        own |= {"title": item.old_title or item.title, "url": item.old_url or item.url}
    fields = (item.old_fields or {}) if old else item.fields
    if name in own or name in fields:
        return own[name] if name in own else fields[name]
    return next((value for field, value in fields.items() if field.casefold() == name.casefold()), None)


def _moving(item: Item, movement: Movement) -> dict[str, object]:
    """Only a modified item has moved."""
    sides: list[object] = [None, None]
    for side, old in enumerate((True, False) if item.change == "modified" else ()):
        value = _value(item, movement.name, old)
        if movement.test == "changed":
            sides[side] = "" if value is None else value
        elif value is not None:
            sides[side] = read_number(value).value if isinstance(value, str) else float(value)
    return {"name": movement.name, "last": sides[0], "new": sides[1]}

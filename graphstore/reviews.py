"""What a language model has said: of each change, of a snapshot, and in answer to the latest questions."""

import json
from collections.abc import Mapping
from typing import Any

from cypher.statements import statement
from graphstore.database import Database, Run
from graphstore.records import Review
from graphstore.schema import naming

REMEMBERED = 500  # answers, for each watch


def store(run: Run, number: int, reviews: Mapping[str, Review], summary: str) -> None:
    """`reviews` are by the id of their change. What is turned down is no longer news."""
    rows = [[id, json.dumps(vars(one), ensure_ascii=False), one.wanted is False] for id, one in reviews.items()]
    run(statement("reviews.store"), rows=rows)
    run(statement("snapshots.described"), n=number, properties={"summary": summary or None})


def answers(db: Database, watch: str) -> dict[str, Any]:
    """By the digest of their question."""
    return dict(json.loads(one) for row in db.read(statement("reviews.answers"), **naming(watch)) for one in row[0])


def remember(db: Database, watch: str, found: Mapping[str, Any]) -> None:
    if rows := [json.dumps(pair) for pair in found.items()]:
        db.write(lambda run: run(statement("reviews.remember"), rows=rows, most=REMEMBERED, **naming(watch)))


def count_request(db: Database) -> int:
    """How many there have been today, in UTC, with this one."""
    return int(db.write(lambda run: run(statement("reviews.count")))[0][0])

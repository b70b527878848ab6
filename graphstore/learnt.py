"""What a watch has learnt: from second requests, from its readers, and from other watches on its host."""

import json
from dataclasses import asdict

from cypher.statements import statement
from graphstore.database import Database
from graphstore.records import Lesson
from graphstore.schema import naming


def of_watch(db: Database, watch: str) -> tuple[str, list[Lesson]]:
    """Its volatile spots as JSON, and its lessons, the oldest first."""
    spots, lessons = db.read(statement("learnt.of_watch"), **naming(watch))[0]
    return spots or "[]", [Lesson(**json.loads(text)) for text in lessons or ()]


def set_lesson(db: Database, watch: str, id: str, lesson: Lesson | None) -> None:
    """It takes the place of the one with this id. None forgets that."""
    start, texts = json.dumps({"id": id})[:-1], [json.dumps(asdict(lesson))] if lesson else []
    db.write(lambda run: run(statement("learnt.set_lesson"), start=start, texts=texts, **naming(watch)))


def pages_on_host(db: Database, watch: str, host: str, most: int) -> list[tuple[str, int, list[str]]]:
    """Of a few other watches that start there: the name, the newest snapshot, and a few pages of that."""
    return [tuple(row) for row in db.read(statement("learnt.pages_on_host"), watch=watch, host=host, most=most)]

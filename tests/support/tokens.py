"""Tell a new server the statements' names. Neo4j plans a statement again for each one that it learns later."""

import re
from pathlib import Path

from cypher import statements

PATTERNS = {
    "createLabel": r":([A-Z][a-z]\w*)",
    "createRelationshipType": r"[:|]([A-Z][A-Z_]+)\b",
    "createProperty": r"\.([a-z]\w*)",
}


def declare(driver):
    text = "".join(file.read_text("utf-8") for file in Path(statements.__file__).parent.glob("*.cypher"))
    for procedure, pattern in PATTERNS.items():
        names = sorted(set(re.findall(pattern, text)))
        driver.execute_query(f"UNWIND $names AS name CALL db.{procedure}(name)", names=names)

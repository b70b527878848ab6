import re
from pathlib import Path

from cypher import statements


def test_every_lookup_by_key_or_digest_is_made_to_seek():
    """The text is tested, because on a young store it is chance whether a plan without the hint scans."""
    lookups = [
        (f"USING INDEX SEEK {variable}:{label}({name})", text)
        for file in Path(statements.__file__).parent.glob("*.cypher")
        for text in file.read_text("utf-8").split("//: ")
        for clause in re.findall(r"(?:MATCH|MERGE) .*", text)
        for variable, label, name in re.findall(r"\((\w*):(\w+)[:\w]* \{[^}]*\b(key|digest):(?! true)", clause)
    ]
    assert lookups
    assert [text for hint, text in lookups if hint not in text] == []

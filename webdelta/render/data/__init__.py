"""For other programs: JSON, CSV, Atom, GraphML and Cypher."""

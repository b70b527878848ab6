"""From a snapshot and a query to the web table. Cypher searches and chooses; this keeps the score."""

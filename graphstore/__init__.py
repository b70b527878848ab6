"""Neo4j: the local server, the schema, snapshots, web tables and deltas."""

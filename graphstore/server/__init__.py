"""The Neo4j server that webdelta fetches, configures and starts itself."""

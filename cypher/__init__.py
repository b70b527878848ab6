"""The coupling query: its grammar and model, and the Cypher and hop automaton made from it."""

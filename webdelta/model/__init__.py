"""An optional language model: what it is asked about changes, and what is made of its answers."""

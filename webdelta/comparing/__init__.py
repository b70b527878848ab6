"""Comparing snapshots: the delta, and what changed inside its pages."""

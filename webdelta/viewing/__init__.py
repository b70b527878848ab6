"""Deltas, tables and queries as graphs to look at."""

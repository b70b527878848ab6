"""Stored snapshots as web tables, and two of them compared."""

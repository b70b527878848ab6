"""Keeping data: retention, backups and restoring."""

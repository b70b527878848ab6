"""Watches as files: those of other monitors, lists and bookmarks, and the file that `apply` takes."""

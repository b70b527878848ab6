"""Read what is stored: deltas, changes, pages, trends and web tables."""

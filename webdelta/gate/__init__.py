"""Compare two builds of a site for regressions. Nothing here meets the database."""

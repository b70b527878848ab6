"""Two versions in, changes out: edits, moves, site-wide edits and what matters. No database and no clock."""

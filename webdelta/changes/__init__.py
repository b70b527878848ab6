"""Two versions in, changes out. Pure: no database, no clock."""

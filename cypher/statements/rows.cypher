//: bundled
// Ends a statement that has each `row` in order, for `Database.rows`. The driver takes longer over a record than
// over what it holds.
WITH collect(row) AS rows
UNWIND range(0, size(rows) - 1, 100) AS first
RETURN rows[first..first + 100] AS rows

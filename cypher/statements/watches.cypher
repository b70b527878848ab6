//: watch
MATCH (w:Webdelta {unique: $unique}) USING INDEX SEEK w:Webdelta(unique) WHERE w.name = $watch

//: all
MATCH (w:Webdelta:Watch)-[:HAS_REVISION]->(r {number: w.revision})
WHERE w.removing IS NULL
WITH [w.name, r.query, r.number, w.published, coalesce(w.default_alert, 'major')] AS row ORDER BY row[0]
//+ rows.bundled

//: one
//+ watch
  AND w.removing IS NULL
MATCH (w)-[:HAS_REVISION]->(r {number: w.revision})
RETURN w.name AS name, r.query AS query, r.number AS revision, w.published AS published,
  coalesce(w.default_alert, 'major') AS default_alert

//: claim
MERGE (w:Webdelta {unique: $unique})
ON CREATE SET w:Watch, w.name = $watch, w.watch = $watch, w.published = 0, w.revision = 0, w.format = $format
// Writing takes the node's lock, so the values below cannot change before this transaction ends.
SET w.touched = datetime()
WITH w
OPTIONAL MATCH (w)-[:HAS_REVISION]->(r {number: w.revision})
RETURN w.name AS name, r.query AS query, w.removing AS removing, w.revision AS revision

//: revise
//+ watch
SET w.revision = w.revision + 1
CREATE (w)-[:HAS_REVISION]->(:Revision:Webdelta {
  watch: $watch, number: w.revision, query: $text, meaning: $meaning, created_at: datetime()
})

//: origins
MATCH (w:Webdelta:Watch)-[:HAS_REVISION]->(r {number: w.revision})
WITH [w.name, w.origin, r.query] AS row
//+ rows.bundled

//: save_all
// Gives the names of those that are not at the revision which their row expects.
UNWIND $rows AS row
MERGE (w:Webdelta {unique: row.unique})
ON CREATE SET w:Watch, w.name = row.name, w.watch = row.name, w.published = 0, w.revision = 0, w.format = $format
SET w.touched = datetime(), w.paused = row.paused, w.origin = coalesce(row.origin, w.origin)
WITH w, row, w.name = row.name AND w.revision = row.revision AND w.removing IS NULL AS expected
CALL (w, row) {
  WITH * WHERE NOT EXISTS { (w)-[:HAS_REVISION]->({number: w.revision, query: row.text}) }
  SET w.revision = w.revision + 1
  CREATE (w)-[:HAS_REVISION]->(:Revision:Webdelta {
    watch: w.name, number: w.revision, query: row.text, meaning: row.meaning, created_at: datetime()
  })
}
RETURN collect(CASE WHEN NOT expected THEN row.name END) AS overtaken

//: changed
// The watches with a change in a period.
MATCH (w:Webdelta:Watch) WHERE w.removing IS NULL AND EXISTS {
  (w)-[:HAS_SNAPSHOT]->(s) WHERE s.added + s.removed + s.modified > 0
    AND coalesce($since <= s.taken_at, true) AND coalesce(s.taken_at <= $until, true)
}
RETURN collect(w.name) AS names

//: snapshots
//+ watch
WITH w LIMIT 1
MATCH (w)-[:HAS_SNAPSHOT]->(s)-[:USED]->(r)
WHERE $first <= s.number <= w.published AND s.number <= coalesce($last, s.number)
WITH s, r ORDER BY s.number
WITH
//+ snapshot
AS row
//+ rows.bundled

//: latest
MATCH (w:Webdelta:Watch) WHERE w.removing IS NULL
MATCH (s:Snapshot {watch: w.name, number: w.published})
USING INDEX SEEK s:Snapshot(watch, number)
WITH [w.name, s.taken_at.epochSeconds * 1000000, s.pages, s.added, s.removed, s.modified, s.unknown] AS row
//+ rows.bundled

//: busiest
MATCH (w:Webdelta:Watch) WHERE w.removing IS NULL AND w.published > 0
  AND ($value = '' OR any(definition IN w.values WHERE split(definition, ' ')[1] = $value))
RETURN w.name AS name ORDER BY COUNT { (w)-[:HAS_NEWS]->() } DESC, name LIMIT $most

//: revision
//+ watch
MATCH (w)-[:HAS_REVISION]->(r) WHERE r.number = coalesce($number, r.number)
RETURN r.query AS query

//: skip
// The run that is due counts as made.
//+ watch
SET w.ran_at = $now, w.failed_at = CASE WHEN w.failed_at IS NOT NULL THEN $now END, w.touched = datetime()

//: set
//+ watch
SET w += $properties, w.touched = datetime()

//: heads
// What the next snapshot of each of these watches starts from.
UNWIND $names AS name
MATCH (w:Webdelta {unique: name.unique}) USING INDEX SEEK w:Webdelta(unique) WHERE w.name = name.watch AND w.removing IS NULL
OPTIONAL MATCH (s:Snapshot {watch: w.name, number: w.published}) USING INDEX SEEK s:Snapshot(watch, number)
WITH w, s, [(s)-[:USED]->(r) | r][0] AS r
WITH [
  [w.name, [(w)-[:HAS_REVISION]->(now) WHERE now.number = w.revision | now.query][0], w.revision, w.published,
    coalesce(w.default_alert, 'major')],
  //+ snapshot
  , [(s)-[start:STARTS_AT]->(p) | [start.variable, p.url]]
] AS row
//+ rows.bundled

//: snapshot
s {.*, site_wide: null, revision: r.number, taken_at: s.taken_at.epochSeconds * 1000000 + s.taken_at.microsecond}

//: try_again
//+ watch
WITH w WHERE w.failures > 0
SET w.failed_at = w.failed_at - duration({days: 1}), w.touched = datetime()
REMOVE w.trouble, w.trouble_remedies

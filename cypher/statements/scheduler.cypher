// What a watch needs to run by itself: its state, and the files that it has imported.

//: states
MATCH (w:Webdelta:Watch)
//+ of_watch

//: some_states
UNWIND $names AS name
MATCH (w:Webdelta {unique: name.unique}) USING INDEX SEEK w:Webdelta(unique) WHERE w.name = name.watch
//+ of_watch

//: touched
// Whatever bears on when a watch is due sets `touched`.
RETURN datetime().epochMillis AS now,
  COLLECT { MATCH (w:Watch) WHERE w.touched > $since AND w:Webdelta RETURN w.name } AS names

//: hosts
// The workers of one data folder share a host's limits through files. Those of another wait until it is free.
CALL () {
  MATCH (h:Host:Webdelta) WHERE h.until < datetime() OR (h.worker = $worker AND NOT h.name IN $hosts)
  DELETE h
}
UNWIND $hosts AS name
MERGE (h:Webdelta {unique: 'host ' + name})
ON CREATE SET h:Host, h.name = name, h.watch = '', h.folder = $folder
WITH h WHERE h.folder = $folder
SET h.worker = $worker, h.until = datetime() + duration({seconds: $seconds})
RETURN collect(h.name) AS granted

//: of_watch
MATCH (w)-[:HAS_REVISION]->(r {number: w.revision}) WHERE w.removing IS NULL
OPTIONAL MATCH (s:Snapshot {watch: w.name, number: w.published})
USING INDEX SEEK s:Snapshot(watch, number)
CALL (w) {
  MATCH (w)-[:HAS_NOTICE]->(n)
  RETURN count(n) AS notices, min(n.ready_at) AS ready_at, min(n.due_at) AS due_at,
    max(CASE WHEN n.error IS NOT NULL THEN [n.error, n.error_remedies] END) AS error
}
WITH [
  w.name, r.query, r.number, w.published, coalesce(w.default_alert, 'major'), w.paused IS NOT NULL, [w.trouble, w.trouble_remedies],
  coalesce(w.failures, 0), coalesce(w.refused, []), notices, error,
  CASE WHEN w.lease_until > datetime() THEN [w.lease_machine, w.lease_process] END, [w.lacking, w.lacking_remedies],
  [time IN [w.ran_at, w.last_success, w.failed_at, ready_at, due_at, w.lacking_since, w.leapt_from, w.leapt_to] |
    time.epochSeconds * 1000000 + time.microsecond],
  [s.pages + s.unknown, coalesce(w.warnings, []), w.unsettled IS NOT NULL]
] AS row ORDER BY row[0]
//+ rows.bundled

//: attend
MATCH (s:Webdelta {unique: 'schema'}) SET s.attended_until = datetime() + duration({seconds: $seconds})

//: attended
MATCH (s:Webdelta {unique: 'schema'}) RETURN coalesce(s.attended_until > datetime(), false) AS attended

//: pass_over
MATCH (w:Webdelta {unique: $unique}) USING INDEX SEEK w:Webdelta(unique)
SET w.touched = datetime(), w.lacking = $lack, w.lacking_remedies = $remedies,
  w.lacking_since = coalesce(w.lacking_since, $now)

//: redate
// The date that the clock gave stays in `misdated`. What was fetched after the new date loses its time.
UNWIND $rows AS row
MATCH (s:Snapshot:Webdelta {watch: $watch, number: row.number}) USING INDEX SEEK s:Snapshot(watch, number)
SET s.misdated = s.taken_at, s.taken_at = row.taken_at
WITH s, row
CALL (s, row) {
  MATCH (s)-[:FOUND]->(c)
  SET c.place = row.place + substring(c.place, size(row.place)),
    c.fetched_at = CASE WHEN c.fetched_at <= row.taken_at.epochMillis THEN c.fetched_at END
}
MATCH (d:Document:Webdelta {watch: $watch, since: row.number}) USING INDEX SEEK d:Document(watch, since)
WHERE d.fetched_at > row.taken_at
REMOVE d.fetched_at

//: imports
MATCH (watch:Webdelta {unique: $unique})-[:HAS_IMPORT]->(i) USING INDEX SEEK watch:Webdelta(unique)
RETURN i.path AS path, i.stamp AS stamp, i.digest AS digest, i.snapshot AS snapshot, i.error AS error,
  i.revision AS revision

//: forget_imports
MATCH (watch:Webdelta {unique: $unique})-[:HAS_IMPORT]->(i) USING INDEX SEEK watch:Webdelta(unique)
WHERE i.path IN $paths
DETACH DELETE i

//: import
MATCH (w:Webdelta {unique: $unique}) USING INDEX SEEK w:Webdelta(unique)
MERGE (w)-[:HAS_IMPORT]->(i:Import:Webdelta {watch: $watch, path: $import.path})
SET i += $import

//: troubled
// Those whose state may hold trouble. Reading all states takes several times as long.
MATCH (w:Watch:Webdelta) WHERE w.removing IS NULL AND (
  coalesce(w.trouble, w.warnings, w.refused, w.lacking) IS NOT NULL OR EXISTS { (w)-[:HAS_NOTICE]->() }
  OR w.last_success > $now OR w.ran_at > $now
)
RETURN collect(w.name) AS names

// Many small watches in one transaction: their leases, what a crawl needs of each, and snapshots in which nothing changed.

//: claim
// Writing takes each node's lock first. One with anything left unfinished is for a turn of its own.
UNWIND $uniques AS unique
MATCH (w:Webdelta {unique: unique}) USING INDEX SEEK w:Webdelta(unique)
SET w.touched = datetime()
WITH w WHERE NOT coalesce(w.lease_until > datetime.realtime(), false)
  AND coalesce(w.removing, w.writing, w.restoring, w.drafting) IS NULL
SET w += {lease: $token, lease_machine: $machine, lease_process: $process, lease_batch: 0, lease_stoppable: true},
  w.lease_until = datetime.realtime() + duration({seconds: $seconds})
RETURN collect(w.name) AS names

//: held
UNWIND $uniques AS unique
MATCH (w:Webdelta {unique: unique}) USING INDEX SEEK w:Webdelta(unique)
SET w.touched = datetime()
WITH w WHERE w.lease = $token

//: renew
//+ held
SET w.lease_until = datetime.realtime() + duration({seconds: $seconds})

//: release
//+ held
//+ watches.free

//: last
// Of those whose newest snapshot was taken under the query as it is.
UNWIND $uniques AS unique
MATCH (w:Webdelta {unique: unique}) USING INDEX SEEK w:Webdelta(unique)
MATCH (s:Snapshot {watch: w.name, number: w.published})-[:USED]->(r)
USING INDEX SEEK s:Snapshot(watch, number)
WHERE r.number = w.revision
WITH [
  w.name,
  w.always_numbered IS NOT NULL,
  s {.*, site_wide: null, revision: r.number, taken_at: s.taken_at.epochSeconds * 1000000 + s.taken_at.microsecond},
  [(s)-[start:STARTS_AT]->(p) | [start.variable, p.url]],
  COLLECT {
    MATCH (d:Document {watch: w.name})-[:HAS_VALIDATOR]->(v)
    USING INDEX SEEK d:Document(watch, since)
    WHERE d.since > 0 AND d.until IS NULL
    RETURN [d.url, elementId(d), elementId(v), d.title, d.holds, d.fingerprint, properties(v)]
  },
  COLLECT {
    MATCH (x:Status {watch: w.name})
    USING INDEX SEEK x:Status(watch, since)
    WHERE x.since > 0 AND x.until IS NULL
    RETURN [x.url, elementId(x), x.state, x.kind, x.code, x.reason, x.redirects_to, x.since]
  }
] AS row
//+ rows.bundled

//: publish
// Each is as the one before it. A second attempt finds none, since the number has moved on.
UNWIND $rows AS row
MATCH (w:Webdelta {unique: row.unique}) USING INDEX SEEK w:Webdelta(unique)
SET w.touched = datetime()
WITH w, row WHERE w.lease = $token AND w.published = row.snapshot.number - 1
MATCH (last:Snapshot {watch: w.name, number: w.published})-[:USED]->(r)
USING INDEX SEEK last:Snapshot(watch, number)
CREATE (w)-[:HAS_SNAPSHOT]->(s:Snapshot:Webdelta {watch: w.name, site_wide: '[]'})-[:USED]->(r)
SET s += row.snapshot, s.taken_at = datetime({epochSeconds: row.taken_at}), w.published = row.snapshot.number,
  w.ran_at = datetime({epochMillis: row.ran_at}), w.last_success = $now,
  w.unnumbered = coalesce(w.unnumbered, row.unnumbered)
REMOVE w.lacking, w.lacking_remedies, w.lacking_since
WITH w, row, s, last
CALL (s, last) { MATCH (last)-[start:STARTS_AT]->(p) CREATE (s)-[:STARTS_AT {variable: start.variable}]->(p) }
CALL (row) {
  WITH row.validators AS rows
  UNWIND rows AS one
  MATCH (v) WHERE elementId(v) = one[0]
  SET v += one[1]
}
CALL (w, row) {
  MATCH (d:Document {watch: w.name})
  USING INDEX SEEK d:Document(watch, since)
  WHERE d.since > 0 AND (d.until IS NULL OR d.until > row.oldest)
  WITH d, row.pairs AS pairs
  //+ labels.move
}
RETURN collect(w.name) AS names

// What a watch needs to run by itself: its state, its queue of notices, and the files that it has imported.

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
  RETURN count(n) AS notices, min(n.ready_at) AS ready_at, min(n.due_at) AS due_at, max(n.error) AS error
}
WITH [
  w.name, r.query, r.number, w.published, w.paused IS NOT NULL, w.trouble, coalesce(w.failures, 0),
  coalesce(w.refused, []), notices, error,
  CASE WHEN w.lease_until > datetime() THEN [w.lease_machine, w.lease_process] END, w.lacking,
  [time IN [w.ran_at, w.last_success, w.failed_at, ready_at, due_at, w.lacking_since] |
    time.epochSeconds * 1000000 + time.microsecond],
  s.pages + s.unknown
] AS row ORDER BY row[0]
//+ rows.bundled

//: attend
MATCH (s:Webdelta {unique: 'schema'}) SET s.attended_until = datetime() + duration({seconds: $seconds})

//: attended
MATCH (s:Webdelta {unique: 'schema'}) RETURN coalesce(s.attended_until > datetime(), false) AS attended

//: pass_over
MATCH (w:Webdelta {unique: $unique}) USING INDEX SEEK w:Webdelta(unique)
SET w.touched = datetime(), w.lacking = $lack, w.lacking_since = coalesce(w.lacking_since, $now)

//: queue
MATCH (w:Webdelta {unique: $unique}) USING INDEX SEEK w:Webdelta(unique)
UNWIND range(0, size($rows) - 1) AS place
CREATE (w)-[:HAS_NOTICE]->(n:Notice:Webdelta {watch: $watch, place: coalesce(w.notices, 0) + place, attempts: 0})
SET n += $rows[place], n.watch = $watch, n.due_at = $rows[place].ready_at
WITH w, count(n) AS queued
SET w.notices = coalesce(w.notices, 0) + queued

//: notices
MATCH (watch:Webdelta {unique: $unique})-[:HAS_NOTICE]->(n) USING INDEX SEEK watch:Webdelta(unique)
WHERE n.destination = coalesce($destination, n.destination)

//: destinations
//+ notices
  AND CASE WHEN $patient THEN n.due_at ELSE n.ready_at END <= $now
RETURN DISTINCT n.destination AS destination ORDER BY destination

//: next
// The oldest message. One that is turned down again and again lets the others pass.
//+ notices
  AND n.ready_at <= $now
WITH n ORDER BY n.place
WITH n.id AS id, min([n.attempts / 10, n.place]) AS rank, collect(n {.*, ready_at: null, due_at: null}) AS parts
RETURN parts ORDER BY rank LIMIT 1

//: gather
// The digests that are ready for a destination, of any watch. A claim holds while the lease that made it does.
MATCH (schema:Webdelta {unique: 'schema'}), (carrier:Webdelta {unique: $unique})
USING INDEX SEEK carrier:Webdelta(unique)
SET schema.gathered_at = $now
WITH carrier
MATCH (n:Notice:Webdelta {destination: $destination, digest: true})<-[:HAS_NOTICE]-(w:Watch)
WHERE n.ready_at <= $now AND w.removing IS NULL AND (n.claim IS NULL OR n.claim = carrier.lease OR NOT EXISTS {
  MATCH (other:Webdelta {unique: n.carrier}) USING INDEX SEEK other:Webdelta(unique)
  WHERE other.lease = n.claim AND other.lease_until > datetime.realtime()
}) AND EXISTS { (w)-[:HAS_REVISION]->(r {number: w.revision}) WHERE r.query CONTAINS $destination OR w = carrier }
SET n.claim = carrier.lease, n.carrier = $unique
RETURN n {.*, ready_at: null, due_at: null} AS part ORDER BY n.watch, n.place

//: drop
//+ notices
DETACH DELETE n

//: of_parts
UNWIND $parts AS part
MATCH (watch:Webdelta {unique: part.unique})-[:HAS_NOTICE]->(n {destination: $destination})
USING INDEX SEEK watch:Webdelta(unique)

//: delivered
//+ of_parts
WHERE n.id = part.id
DETACH DELETE n

//: postpone
//+ of_parts
SET n.due_at = CASE WHEN n.ready_at > $until THEN n.ready_at ELSE $until END
WITH n WHERE n.id = part.id
SET n.attempts = n.attempts + 1, n.error = $error

//: flapping
// The pages of snapshot $n that are as an earlier change had left them, and whether their last change was so too.
MATCH (c:Change:Webdelta {watch: $watch, snapshot: $n}) USING INDEX SEEK c:Change(watch, snapshot)
WHERE c.change <> 'unchanged'
MATCH (e:Change {key: c.key})
USING INDEX SEEK e:Change(key)
WHERE $n - $window <= e.snapshot <= $n AND e.change <> 'unchanged'
WITH c.url AS url, e ORDER BY e.snapshot
WITH url, collect(CASE e.change WHEN 'removed' THEN '' ELSE coalesce(e.new_identity, '') END) AS states
WHERE states[-1] IN states[..-1]
RETURN url, states[-2] IN states[..-2] AS again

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

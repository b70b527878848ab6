// The queue of notices. One that is set aside has no `ready_at`, and so is never due.

//: queue
MATCH (w:Webdelta {unique: $unique}) USING INDEX SEEK w:Webdelta(unique)
SET w.touched = datetime()
WITH w
UNWIND range(0, size($rows) - 1) AS place
CREATE (w)-[:HAS_NOTICE]->(n:Notice:Webdelta {watch: $watch, place: coalesce(w.notices, 0) + place, attempts: 0})
SET n += $rows[place], n.watch = $watch, n.due_at = $rows[place].ready_at
WITH w, count(n) AS queued
SET w.notices = coalesce(w.notices, 0) + queued

//: all
MATCH (watch:Webdelta {unique: $unique})-[:HAS_NOTICE]->(n) USING INDEX SEEK watch:Webdelta(unique)

//: notices
//+ all
WHERE n.destination = $destination

//: latest_ready
CASE WHEN n.digest THEN $next_digest ELSE $now END

//: too_late
(n.ready_at >
//+ latest_ready
OR (n.due_at > n.ready_at AND n.due_at > $longest_pause))

//: backlogs
//+ all
WITH n.destination AS destination, n, coalesce(
  //+ too_late
, false) AS too_late
RETURN destination, true IN collect(CASE WHEN $patient THEN n.due_at ELSE n.ready_at END <= $now) AS is_due,
  true IN collect(too_late) AS is_misdated, count(n.error) > 0 AS is_failing, count(n.reported) > 0 AS is_reported
ORDER BY destination

//: bring_forward
//+ all
WHERE
//+ too_late
WITH n,
//+ latest_ready
AS latest
SET n.ready_at = CASE WHEN n.ready_at > latest THEN latest ELSE n.ready_at END
SET n.due_at = n.ready_at

//: part
n {.*, ready_at: null, due_at: null, is_old: n.ready_at <= $long_ago}

//: next
// The oldest message.
//+ notices
  AND n.ready_at <= $now AND NOT n.id IN $passed
WITH n ORDER BY n.place
WITH n.id AS id, min(n.place) AS place, collect(
  //+ part
) AS parts
RETURN parts ORDER BY place LIMIT 1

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
RETURN
//+ part
AS part ORDER BY n.watch, n.place

//: of_parts
UNWIND $parts AS part
MATCH (watch:Webdelta {unique: part.unique})-[:HAS_NOTICE]->(n {destination: $destination})
USING INDEX SEEK watch:Webdelta(unique)

//: remove
//+ of_parts
WHERE n.place IN part.places
DETACH DELETE n

//: release
//+ of_parts
WHERE n.ready_at IS NULL
SET watch.touched = datetime(), n.ready_at = $now, n.due_at = $now, n.last_try = true

//: postpone
//+ of_parts
WHERE n.ready_at IS NOT NULL
SET watch.touched = datetime(), n.due_at = CASE WHEN n.ready_at > $until THEN n.ready_at ELSE $until END
WITH n, part WHERE n.place IN part.places
SET n.attempts = n.attempts + 1, n.error = $error, n.error_remedies = $remedies

//: set_aside
//+ of_parts
WHERE n.place IN part.places
SET watch.touched = datetime(), n.attempts = n.attempts + 1, n.error = $error, n.error_remedies = $remedies
REMOVE n.ready_at, n.due_at

//: mark_reported
//+ notices
SET n.reported = true

//: wake
// After an edit, the notices for a destination that the watch no longer has need not wait, and are no trouble.
// Nor need those wait that were held for one that it has again.
//+ all
WHERE NOT n.destination IN $destinations OR (n.ready_at IS NULL AND n.error IS NULL)
SET watch.touched = datetime(), n.ready_at = coalesce(n.ready_at, $now)
SET n.due_at = n.ready_at
REMOVE n.error, n.error_remedies

//: strays
//+ all
WHERE NOT n.destination IN $destinations
MATCH (watch)-[:HAS_REVISION]->(present {number: watch.revision})
RETURN n.place AS place, n.destination AS destination, n.addressed AS addressed,
  CASE WHEN n.addressed IS NULL THEN COLLECT {
    MATCH (watch)-[:HAS_SNAPSHOT]->({number: n.snapshot})-[:USED]->(r) RETURN r.query
  }[0] END AS query,
  EXISTS { (present)<-[:USED]-(s) WHERE s.number <= watch.published } AS checked_since
ORDER BY place

//: forward
// A copy keeps its place. Copies of one notice for other destinations learn whom else it has gone to.
//+ all
WHERE n.place = $place AND n.destination = $destination
WITH watch, n, COLLECT {
  MATCH (watch)-[:HAS_NOTICE]->(twin {id: n.id}) WHERE coalesce(twin.snapshot, 0) = coalesce(n.snapshot, 0) RETURN twin
} AS twins
FOREACH (twin IN twins | SET twin.addressed = $addressed + $heirs)
FOREACH (heir IN [one IN $heirs WHERE none(twin IN twins WHERE twin.destination = one)] |
  CREATE (watch)-[:HAS_NOTICE]->(copy:Notice:Webdelta)
  SET copy = properties(n), copy.destination = heir, copy.attempts = 0
  SET copy.ready_at = coalesce(n.ready_at, $now), copy.due_at = coalesce(n.ready_at, $now)
  REMOVE copy.error, copy.error_remedies, copy.reported, copy.last_try, copy.claim
)
DETACH DELETE n

//: hold
//+ all
WHERE n.place = $place AND n.destination = $destination
REMOVE n.ready_at, n.due_at, n.error, n.error_remedies

//: history
// What tells whether a notice in a backup has left this watch's queue since.
MATCH (w:Webdelta {unique: $unique}) USING INDEX SEEK w:Webdelta(unique) WHERE w.removing IS NULL
RETURN coalesce(w.notices, 0) AS queued, [(w)-[:HAS_NOTICE]->(n) | n.place] AS waiting,
  [(w)-[:HAS_SNAPSHOT]->(s) WHERE s.number <= w.published | [s.number, s.stamp, s.taken_at.epochSeconds]] AS snapshots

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

//: reword
// The notices of snapshot $n get this $content. Without any, they leave the queue.
//+ all
WHERE n.snapshot = $n AND n.kind = 'changes' AND n.attempts = 0
SET n += coalesce($content, {})
WITH n WHERE $content IS NULL
DETACH DELETE n

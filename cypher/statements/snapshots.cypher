// Everything here is written for snapshot $n, and so is invisible until that is published.

//: awaited
// A page that was awaited under another status is not among the $unreadable, and so stays awaited.
MATCH (p)-[:HAS_STATUS]->(s:Status:Webdelta {watch: $watch, since: $n}) USING INDEX SEEK s:Status(watch, since)
WHERE s.state = 'unknown' AND s.kind <> 'over_budget' AND $unreadable[p.url] IS NULL
  AND NOT EXISTS { (p)-[:HAS_VERSION]->(d) WHERE CURRENT(d, $n) }
  AND EXISTS {
    (source)-[l:LINKS_TO]->(p) WHERE CURRENT(l, $n) AND $unreadable[source.url] IS NULL AND $baseline[source.url] IS NULL
  }
SET s.awaited = true

//: tuple_keys
MATCH (t:Tuple:Webdelta {watch: $watch}) USING INDEX SEEK t:Tuple(watch, since) WHERE t.since <= $n AND t.until IS NULL
WITH [t.key, elementId(t)] AS row
//+ rows.bundled

//: tuples
//+ pages.rows
CREATE (t:Tuple:Webdelta {watch: part.watch, since: part.n})
SET t += row

//: changes
MATCH (s:Snapshot:Webdelta {watch: $watch, number: $n}) USING INDEX SEEK s:Snapshot(watch, number)
UNWIND $rows AS row
OPTIONAL MATCH (p:Page {key: row.key})
USING INDEX SEEK p:Page(key)
CREATE (s)-[:FOUND]->(c:Change:Webdelta {watch: $watch, snapshot: $n, previous: $old, key: row.key})
SET c += row.change, c:$(row.labels)
WITH p, c
CALL (p, c) { MATCH (p)-[:HAS_VERSION]->(d) WHERE CURRENT(d, $old) CREATE (c)-[:OLD]->(d) SET c.old_identity = d.identity }
CALL (p, c) { MATCH (p)-[:HAS_VERSION]->(d) WHERE CURRENT(d, $n) CREATE (c)-[:NEW]->(d) 
  SET c.new_identity = d.identity, c.fetched_at = d.fetched_at.epochMillis }
RETURN c.url AS url, elementId(c) AS id

//: describe
UNWIND $rows AS row
MATCH (c) WHERE elementId(c) = row.id
SET c += row.change, c:$(row.labels)

//: described
MATCH (s:Snapshot:Webdelta {watch: $watch, number: $n}) USING INDEX SEEK s:Snapshot(watch, number)
SET s += $properties

//: leads_to
UNWIND $rows AS row
MATCH (source) WHERE elementId(source) = row[0]
MATCH (target) WHERE elementId(target) = row[1]
CREATE (source)-[:LEADS_TO {label: row[2]}]->(target)

//: publish
UNWIND $parts AS part
MATCH (w:Webdelta {unique: part.unique}) USING INDEX SEEK w:Webdelta(unique)
MATCH (s:Snapshot {watch: part.watch, number: part.n}) USING INDEX SEEK s:Snapshot(watch, number)
SET s += part.snapshot.plain, w += part.state.plain, w.published = part.n
FOREACH (time IN part.snapshot.times | SET s[time[0]] = datetime({epochSeconds: time[1], nanosecond: time[2]}))
FOREACH (time IN part.state.times | SET w[time[0]] = datetime({epochSeconds: time[1], nanosecond: time[2]}))
REMOVE w.writing
CREATE (w)-[:HAS_SNAPSHOT]->(s)

// Each statement gives a line for each problem with the snapshots up to $n.

//: snapshots
MATCH (watch:Webdelta {unique: $unique})-[:HAS_SNAPSHOT]->(s)-[:USED]->() USING INDEX SEEK watch:Webdelta(unique)
WITH collect(s.number) AS numbers
UNWIND range(1, $n) AS number
WITH number WHERE NOT number IN numbers
RETURN 'Snapshot ' + number + ' is missing.' AS problem

//: intervals
MATCH (x:Webdelta {watch: $watch}) USING INDEX SEEK x:Webdelta(watch) WHERE any(label IN labels(x) WHERE label IN $kinds)
WITH x WHERE NOT coalesce(1 <= x.since < coalesce(x.until, x.since + 1), false)
RETURN 'A node of ' + coalesce(x.url, 'a tuple') + ' has an empty or missing interval.' AS problem
UNION ALL
MATCH (p:Page:Webdelta {watch: $watch})-[x:LINKS_TO]->() USING INDEX SEEK p:Webdelta(watch)
WHERE NOT coalesce(1 <= x.since < coalesce(x.until, x.since + 1), false)
RETURN 'A link from ' + p.url + ' has an empty or missing interval.' AS problem

//: overlaps
MATCH (p:Page:Webdelta {watch: $watch}) USING INDEX SEEK p:Webdelta(watch)
CALL (p) {
  CALL (p) {
    MATCH (p)-[r]->(x) WHERE type(r) IN $types
    RETURN type(r) + coalesce(' ' + x.name, ' ' + x.key, '') AS what, x.since AS since, x.until AS until
    UNION ALL
    MATCH (p)-[x:LINKS_TO]->(target)
    RETURN 'LINKS_TO ' + target.url AS what, x.since AS since, x.until AS until
  }
  WITH what, since, until WHERE since <= $n
  WITH what, since, until ORDER BY since
  WITH what, collect([since, coalesce(until, $n + 1)]) AS spans
  WHERE any(i IN range(1, size(spans) - 1) WHERE spans[i][0] < spans[i - 1][1])
  RETURN what
}
RETURN 'Intervals overlap at ' + p.url + ' (' + what + ').' AS problem

//: documents
MATCH (d:Document:Webdelta {watch: $watch}) USING INDEX SEEK d:Document(watch, since) WHERE d.since <= $n
WITH d WHERE [COUNT { ()-[:HAS_VERSION]->(d) }, COUNT { (d)-[:HAS_BODY]->() }, COUNT { (d)-[:HAS_VALIDATOR]->() }] <> [1, 1, 1]
RETURN 'The version of ' + d.url + ' from snapshot ' + d.since + ' lacks its page, body or validator.' AS problem

//: tables
MATCH (t:Tuple:Webdelta {watch: $watch}) USING INDEX SEEK t:Tuple(watch, since) WHERE t.since <= $n
UNWIND [[t.since, 1], [coalesce(t.until, $n + 1), -1]] AS step
WITH step[0] AS at, sum(step[1]) AS change
WITH collect([at, change]) AS steps
MATCH (s:Snapshot:Webdelta {watch: $watch}) USING INDEX SEEK s:Snapshot(watch, number)
WHERE s.number <= $n AND NOT coalesce(s.pruned, false)
WITH s, reduce(total = 0, step IN steps | total + CASE WHEN step[0] <= s.number THEN step[1] ELSE 0 END) AS tuples
WHERE tuples <> s.tuples
RETURN 'Snapshot ' + s.number + ' has ' + tuples + ' of its ' + s.tuples + ' tuples.' AS problem

//: left_overs
// The next writer clears these away only if the watch says that it was being written.
MATCH (w:Webdelta {unique: $unique}) USING INDEX SEEK w:Webdelta(unique) WHERE w.writing IS NULL AND w.published = $n
MATCH (x:Webdelta {watch: $watch}) USING INDEX SEEK x:Webdelta(watch)
WHERE (x.since > $n OR x.until > $n OR x.snapshot > $n)
WITH count(x) AS nodes WHERE nodes > 0
RETURN nodes + ' node(s) belong to a snapshot that was never published.' AS problem

//: labels
// Each of $labels comes with the snapshot that it marks, or 0.
MATCH (w:Webdelta {unique: $unique}) USING INDEX SEEK w:Webdelta(unique) WHERE w.published = $n
UNWIND $labels AS marked
WITH marked[0] AS label, marked[1] AS number
CALL (label, number) {
  MATCH (t:Tuple:Webdelta {watch: $watch}) USING INDEX SEEK t:Tuple(watch, since) WHERE CURRENT(t, number)
  UNWIND t.pages AS url
  RETURN DISTINCT url, 1 AS weight
  UNION ALL
  MATCH (d:Document:Webdelta {watch: $watch}) USING INDEX SEEK d:Document(watch, since)
  WHERE d.since > 0 AND label IN labels(d)
  RETURN d.url AS url, CASE WHEN CURRENT(d, number) THEN -1 ELSE -2 END AS weight
}
WITH label, url, sum(weight) AS balance WHERE balance <> 0
RETURN 'The label ' + label + ' is wrong at ' + url + '.' AS problem

//: bodies
MATCH (b:Body:Webdelta {watch: $watch}) USING INDEX SEEK b:Webdelta(watch)
RETURN
//+ bodies.chain
AS chain, COLLECT { MATCH (d:Document)-->(b) RETURN d.url LIMIT 1 }[0] AS url

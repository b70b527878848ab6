// Everything here is written for snapshot $n, and so is invisible until that is published.

//: pages
// This and `documents` do without MERGE, which takes no hint. The lease keeps other writers away.
UNWIND $rows AS row
OPTIONAL MATCH (p:Page:Webdelta {key: row[0]})
USING INDEX SEEK p:Page(key)
WITH collect(CASE WHEN p IS NULL THEN row END) AS missing,
  collect(CASE WHEN p IS NOT NULL THEN [row[1], elementId(p)] END) AS known
CALL (missing) {
  UNWIND missing AS row
  CREATE (p:Page:Webdelta {key: row[0], url: row[1], watch: $watch})
  RETURN collect([row[1], elementId(p)]) AS made
}
RETURN known + made AS ids

//: close
UNWIND $rows AS id
MATCH (x) WHERE elementId(x) = id
SET x.until = $n

//: documents
UNWIND $rows AS row
WITH row.validator.digest AS digest, collect(row) AS alike
OPTIONAL MATCH (known:Body:Webdelta {digest: digest, watch: $watch})
USING INDEX SEEK known:Body(digest)
CALL (digest, alike, known) {
  WITH * WHERE known IS NULL
  CREATE (b:Body:Webdelta {digest: digest, watch: $watch, data: alike[0].data, payload: alike[0].payload})
  RETURN collect(b) AS made
}
UNWIND alike AS row
WITH row, coalesce(known, made[0]) AS b
MATCH (p) WHERE elementId(p) = row.page
SET p.first_seen = coalesce(p.first_seen, $n)
CREATE (p)-[:HAS_VERSION]->(d:Document:Webdelta {watch: $watch, since: $n})-[:HAS_BODY]->(b),
  (d)-[:HAS_VALIDATOR]->(v:Validator:Webdelta {watch: $watch})
SET d += row.document, v += row.validator,
  d.fetched_at = CASE WHEN row.fetched_at IS NOT NULL THEN datetime({epochMillis: row.fetched_at}) END

//: screenshots
// A picture is a Body like any other, and so is pruned, backed up and checked as they are.
UNWIND $rows AS row
MATCH (p)-[:HAS_VERSION]->(d {since: $n}) WHERE elementId(p) = row[0]
WITH row[1] AS digest, collect(row[2])[0] AS data, collect(d) AS documents
OPTIONAL MATCH (known:Body:Webdelta {digest: digest, watch: $watch})
USING INDEX SEEK known:Body(digest)
CALL (digest, data, known) {
  WITH * WHERE known IS NULL
  CREATE (b:Body:Webdelta {digest: digest, watch: $watch, data: data})
  RETURN collect(b) AS made
}
WITH documents, coalesce(known, made[0]) AS b
UNWIND documents AS d
CREATE (d)-[:HAS_SCREENSHOT]->(b)

//: validators
// A validator vouches only for the Document that it hangs on, so it can never run ahead of it.
UNWIND $rows AS row
MATCH (v) WHERE elementId(v) = row[0]
SET v += row[1]

//: statuses
UNWIND $rows AS row
MATCH (p) WHERE elementId(p) = row[0]
CREATE (p)-[:HAS_STATUS]->(s:Status:Webdelta {watch: $watch, url: p.url, since: $n})
SET s += row[1]

//: awaited
// A page that was awaited under another status is not among the $blind, and so stays awaited.
MATCH (p)-[:HAS_STATUS]->(s:Status:Webdelta {watch: $watch, since: $n}) USING INDEX SEEK s:Status(watch, since)
WHERE s.state = 'unknown' AND s.kind <> 'over_budget' AND $blind[p.url] IS NULL
  AND NOT EXISTS { (p)-[:HAS_VERSION]->(d) WHERE CURRENT(d, $n) }
  AND EXISTS {
    (source)-[l:LINKS_TO]->(p) WHERE CURRENT(l, $n) AND $blind[source.url] IS NULL AND $baseline[source.url] IS NULL
  }
SET s.awaited = true

//: links_of
UNWIND $keys AS key
MATCH (p:Page {key: key})-[l:LINKS_TO]->(t)
USING INDEX SEEK p:Page(key)
WHERE l.until IS NULL
RETURN p.url AS source, t.url AS target, elementId(l) AS id, l.hrefs AS hrefs, l.labels AS labels,
  l.rels AS rels, l.fails AS fails

//: linking_to
UNWIND $rows AS row
MATCH (p)-[l:LINKS_TO]->(t:Page {key: row[0]})
USING INDEX SEEK t:Page(key)
WHERE l.until IS NULL AND row[1] IN l.hrefs
RETURN DISTINCT p.url AS url

//: close_links
UNWIND $rows AS id
MATCH ()-[l]->() WHERE elementId(l) = id
SET l.until = $n
WITH l WHERE l.since = $n
DELETE l

//: links
UNWIND $rows AS row
MATCH (p) WHERE elementId(p) = row[0]
UNWIND row[1] AS link
MATCH (t) WHERE elementId(t) = link[0]
CREATE (p)-[:LINKS_TO {
  since: $n, label: link[1], hrefs: link[2], labels: link[3], rels: link[4], fails: link[5]
}]->(t)

//: snapshot
MATCH (watch:Webdelta {unique: $unique})-[:HAS_REVISION]->(r {number: $revision})
USING INDEX SEEK watch:Webdelta(unique)
CREATE (s:Snapshot:Webdelta {watch: $watch, number: $n})-[:USED]->(r)
WITH s
UNWIND $starts AS start
MATCH (p:Page {key: start[1]})
USING INDEX SEEK p:Page(key)
CREATE (s)-[:STARTS_AT {variable: start[0]}]->(p)

//: tuple_keys
MATCH (t:Tuple:Webdelta {watch: $watch}) USING INDEX SEEK t:Tuple(watch, since) WHERE t.since <= $n AND t.until IS NULL
WITH [t.key, elementId(t)] AS row
//+ rows.bundled

//: tuples
UNWIND $rows AS row
CREATE (t:Tuple:Webdelta {watch: $watch, since: $n})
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
MATCH (w:Webdelta {unique: $unique}), (s:Snapshot:Webdelta {watch: $watch, number: $n})
USING INDEX SEEK w:Webdelta(unique) USING INDEX SEEK s:Snapshot(watch, number)
SET s += $properties, s.site_wide = $site_wide, w += $state, w.published = $n
REMOVE w.writing
CREATE (w)-[:HAS_SNAPSHOT]->(s)

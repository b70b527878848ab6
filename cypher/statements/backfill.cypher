// A draft is a watch's history with earlier snapshots filled in. Its root has no label Watch, so nothing lists it.
//: create
MERGE (d:Webdelta {unique: $unique})
SET d.name = $watch, d.watch = $watch
//: begin
MATCH (d:Webdelta {unique: $unique}), (w:Webdelta {unique: $real})
USING INDEX SEEK d:Webdelta(unique) USING INDEX SEEK w:Webdelta(unique)
SET w.drafting = true,
  d += {published: 0, revision: w.revision, volatile: w.volatile, lessons: w.lessons, format: w.format, values: w.values, writing: null}
//: end
MATCH (d:Webdelta {unique: $unique}) USING INDEX SEEK d:Webdelta(unique)
OPTIONAL MATCH (w:Webdelta {unique: $real}) USING INDEX SEEK w:Webdelta(unique)
REMOVE w.drafting
DETACH DELETE d

//: revisions
// Those that the node $root lacks.
MATCH (root) WHERE elementId(root) = $root
MATCH (watch:Webdelta {unique: $real})-[:HAS_REVISION]->(r) USING INDEX SEEK watch:Webdelta(unique)
WHERE NOT EXISTS { (root)-[:HAS_REVISION]->({number: r.number}) }
CREATE (root)-[:HAS_REVISION]->(c:Revision:Webdelta)
SET c = properties(r), c.watch = root.watch
//: pages
MATCH (p:Webdelta {watch: $watch}) USING INDEX SEEK p:Webdelta(watch) WHERE p:Page
WITH [p.url, p.first_seen] AS row
//+ rows.bundled
//: first_seen
UNWIND $rows AS row
MATCH (p) WHERE elementId(p) = row[0]
SET p.first_seen = coalesce(p.first_seen, row[1])
//: bodies
UNWIND $digests AS digest
MATCH (b:Body:Webdelta {digest: digest, watch: $watch}) USING INDEX SEEK b:Body(digest)
WITH [digest, elementId(b)] AS row
//+ rows.bundled

//: spans
// The nodes with an interval that meets the snapshots from $first to $last, and what hangs on each.
MATCH (x:Webdelta {watch: $watch}) USING INDEX SEEK x:Webdelta(watch)
WHERE x.since <= $last AND coalesce(x.until, $first + 1) > $first
RETURN elementId(x) AS id, [label IN $kinds WHERE label IN labels(x)][0] AS kind,
  properties(x) AS properties, [(x)-[:ABOUT]->(p) | p.url] AS about,
  [(x)-[r]->(y) WHERE type(r) IN $types | [type(r), elementId(y), y.digest, y.payload]] AS parts
//: links
MATCH (p:Webdelta {watch: $watch})-[x:LINKS_TO]->(t) USING INDEX SEEK p:Webdelta(watch)
WHERE x.since <= $last AND coalesce(x.until, $first + 1) > $first
RETURN elementId(x) AS id, p.url AS source, t.url AS target, properties(x) AS properties
//: copy
// Each row is a node, its copy's labels, and the properties in which that differs.
UNWIND $rows AS row
MATCH (x) WHERE elementId(x) = row[0]
CREATE (c:Webdelta)
SET c = properties(x), c.watch = $watch, c += row[2], c:$(row[1])
RETURN row[0] AS original, elementId(c) AS id
//: keep_date
// Each row is a copied version, and the real snapshot that stored it.
UNWIND $rows AS row
MATCH (c) WHERE elementId(c) = row[0] AND c.fetched_at IS NULL
MATCH (s:Snapshot:Webdelta {watch: $real, number: row[1]}) USING INDEX SEEK s:Snapshot(watch, number)
SET c.fetched_at = s.taken_at
//: go_on
// Each row is a node of the draft, the one that it goes on as, and where that ends.
UNWIND $rows AS row
MATCH (c) WHERE elementId(c) = row[0]
SET c.until = row[2]
WITH c, row
MATCH (x) WHERE elementId(x) = row[1]
MATCH (c)-[:HAS_VALIDATOR]->(own), (x)-[:HAS_VALIDATOR]->(v)
SET own = properties(v), own.watch = $watch
//: end_links
UNWIND $rows AS row
MATCH ()-[l]->() WHERE elementId(l) = row[0]
SET l.until = row[1]
//: snapshots
MATCH (s:Snapshot:Webdelta {watch: $watch})-[:USED]->(r) USING INDEX SEEK s:Snapshot(watch, number)
WHERE $first <= s.number <= $last
RETURN elementId(s) AS id, s.number AS number, r.number AS revision,
  [(s)-[start:STARTS_AT]->(p) | [start.variable, p.url]] AS starts
//: attach
MATCH (d:Webdelta {unique: $unique}) USING INDEX SEEK d:Webdelta(unique)
UNWIND $rows AS row
MATCH (d)-[:HAS_REVISION]->(r {number: row[1]})
MATCH (s) WHERE elementId(s) = row[0]
CREATE (d)-[:HAS_SNAPSHOT]->(s)-[:USED]->(r)
//: changes
MATCH (s:Snapshot:Webdelta {watch: $watch})-[:FOUND]->(c) USING INDEX SEEK s:Snapshot(watch, number)
WHERE $first <= s.number <= $last
RETURN elementId(c) AS id, elementId(s) AS snapshot, s.number AS number, c.url AS url,
  [label IN labels(c) WHERE label IN $labels] AS labels,
  [(c)-[r:OLD|NEW|LEADS_TO]->(x) | [type(r), elementId(x), properties(r)]] AS onward
//: seen_before
// A page that was new to the watch may have been there in the past that it now has.
UNWIND $rows AS id
MATCH (c {reason: 'new'})-[:NEW]->()<-[:HAS_VERSION]-(p) WHERE elementId(c) = id AND p.first_seen < c.snapshot
SET c.reason = 'matched'

//: inherit
// A change of the real snapshot $was hands its id to the likest change of its page from $first to $last of the draft.
UNWIND $rows AS row
MATCH (old:Change {id: row[0]}), (c:Change {key: row[1]})
USING INDEX SEEK old:Change(id) USING INDEX SEEK c:Change(key)
WHERE old.watch = $real AND $first <= c.snapshot <= $last AND c.change <> 'unchanged'
  AND (old.place IS NULL OR c.place IS NOT NULL)
WITH old, c, [old.old_identity, old.new_identity] = [c.old_identity, c.new_identity] AS same
ORDER BY coalesce(same, false) DESC, c.change = old.change DESC, c.snapshot DESC
WITH old, collect(c)[0] AS heir
SET heir.id = old.id
RETURN old.id AS id
//: nodes
MATCH (x:Webdelta {watch: $watch}) USING INDEX SEEK x:Webdelta(watch) WHERE x.unique IS NULL
WITH [elementId(x), CASE WHEN x:Page OR x:Change THEN x.url END] AS row
//+ rows.bundled
//: stage
// As a restore leaves its nodes before the swap.
UNWIND $rows AS row
MATCH (x) WHERE elementId(x) = row[0]
WITH x, row, [label IN labels(x) WHERE label STARTS WITH $prefix] AS marks
SET x.watch = $staged, x.staged_key = coalesce(row[1], x.key)
REMOVE x.key, x:$(marks)
//: root
MATCH (root) WHERE elementId(root) = $root
SET root = $own
//: queued
// $numbers gives each snapshot's new number, by its old one.
MATCH (root) WHERE elementId(root) = $root
MATCH (watch:Webdelta {unique: $unique})-[r:HAS_NOTICE|HAS_IMPORT]->(x) USING INDEX SEEK watch:Webdelta(unique)
CREATE (root)-[:$(type(r))]->(c:Webdelta)
SET c = properties(x), c.watch = root.watch, c.snapshot = $numbers[x.snapshot], c:$(labels(x))
//: heir
MATCH (heir:Change {id: old.id})
USING INDEX SEEK heir:Change(id)
WHERE heir.watch = root.watch
//: news
MATCH (root) WHERE elementId(root) = $root
MATCH (watch:Webdelta {unique: $unique})-[:HAS_NEWS]->(old) USING INDEX SEEK watch:Webdelta(unique)
//+ heir
CREATE (root)-[:HAS_NEWS]->(heir)
//: marks
MATCH (root) WHERE elementId(root) = $root
MATCH (watch:Webdelta {unique: $unique})-[:HAS_READER]->(r) USING INDEX SEEK watch:Webdelta(unique)
CREATE (root)-[:HAS_READER]->(reader:Reader:Webdelta)
SET reader = properties(r), reader.watch = root.watch
WITH root, r, reader
MATCH (r)-[mark]->(old:Change)
//+ heir
CREATE (reader)-[copy:$(type(mark))]->(heir)
SET copy = properties(mark)

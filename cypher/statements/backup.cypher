// Pruning, backups and restoring.

//: mark_pruned
MATCH (s:Snapshot:Webdelta {watch: $watch}) USING INDEX SEEK s:Snapshot(watch, number) WHERE s.number IN $numbers
SET s.pruned = true

//: unneeded
// $needed are ranges [first, last] of snapshot numbers.
x.until IS NOT NULL AND none(span IN $needed WHERE x.since <= span[1] AND span[0] < x.until)

//: find_pruned_links
MATCH (page:Page:Webdelta {watch: $watch})-[x:LINKS_TO]->() USING INDEX SEEK page:Webdelta(watch) WHERE
//+ unneeded
RETURN elementId(x) AS id

//: find_pruned_nodes
MATCH (x:Webdelta {watch: $watch}) USING INDEX SEEK x:Webdelta(watch) WHERE any(label IN labels(x) WHERE label IN $labels)
  AND x.price IS NULL AND
//+ unneeded
RETURN elementId(x) AS id

//: unlinked
// $rows are a URL, its key, and the key of the page that its redirects end at.
UNWIND $rows AS row
MATCH (p:Page {key: row[1]}), (last:Page {key: row[2]})
USING INDEX SEEK p:Page(key) USING INDEX SEEK last:Page(key)
WITH row, p, last WHERE NOT EXISTS { (p)-[:HAS_VERSION]->() } AND NOT EXISTS { (p)<-[:LINKS_TO]-() }
  AND NOT EXISTS { (last)<-[l:LINKS_TO|STARTS_AT]-() WHERE type(l) = 'STARTS_AT' OR row[0] IN HREFS(l, last) }
RETURN row[0] AS url

//: delete_links
UNWIND $rows AS id
MATCH ()-[l]->() WHERE elementId(l) = id
DELETE l

//: delete_versions
UNWIND $rows AS id
MATCH (x) WHERE elementId(x) = id
OPTIONAL MATCH (x)-[:HAS_VALIDATOR]->(v)
DETACH DELETE v, x

//: watch
MATCH (w:Webdelta {unique: $unique}) USING INDEX SEEK w:Webdelta(unique) WHERE w.name = $watch AND w.removing IS NULL
RETURN elementId(w) AS id, properties(w) AS properties

//: visible
// What belongs to the snapshots up to $n. Pages and bodies have no number, so all of them do.
MATCH (x:Webdelta {watch: $watch}) USING INDEX SEEK x:Webdelta(watch)
WHERE coalesce(x.since, x.snapshot, CASE WHEN x:Snapshot THEN x.number END, 0) <= $n AND NOT x:Watch

//: nodes
//+ visible
  AND NOT (x:Revision AND x.number > $revision)
  AND NOT (x:Validator AND NOT EXISTS { (d)-[:HAS_VALIDATOR]->(x) WHERE d.since <= $n })
RETURN elementId(x) AS id, labels(x) AS labels, properties(x) AS properties

//: relationships
MATCH (x:Webdelta {watch: $watch})-[r]->(y) USING INDEX SEEK x:Webdelta(watch) WHERE coalesce(r.since, 0) <= $n
RETURN elementId(x) AS source, elementId(y) AS target, type(r) AS type, properties(r) AS properties

//: fingerprint
// It differs if anything up to $n was pruned, taken back or read again. Later snapshots leave it alone.
CALL () {
  //+ visible
    AND (x.since IS NOT NULL OR x:Snapshot)
  RETURN count(x) AS nodes, count(CASE WHEN x.pruned THEN 1 END) AS pruned,
    max(CASE WHEN x.number = $n THEN [elementId(x), toString(x.taken_at)] END) AS newest
}
RETURN nodes, pruned, newest, COUNT {
    MATCH (p:Page:Webdelta {watch: $watch})-[l:LINKS_TO]->() USING INDEX SEEK p:Webdelta(watch) WHERE l.since <= $n
  } AS links,
  COLLECT { MATCH (w:Webdelta {unique: $unique}) RETURN [w.published >= $n, w.values, w.removing] } AS watch

//: claim
// A watch that is being restored shows as little as one that is being removed.
MERGE (w:Webdelta {unique: $unique})
ON CREATE SET w:Watch, w.name = $watch, w.watch = $watch, w.published = 0, w.revision = 0, w.removing = true

//: standing
MATCH (w:Webdelta {unique: $unique}) USING INDEX SEEK w:Webdelta(unique)
RETURN w.name AS name, w.removing IS NULL AS whole, elementId(w) AS id, keys(w) AS keys

//: create_nodes
UNWIND $rows AS row
CREATE (x:Webdelta)
SET x = row.properties, x.watch = $under, x:$(row.labels)
RETURN row.id AS place, elementId(x) AS id

//: create_relationships
UNWIND $rows AS row
MATCH (x) WHERE elementId(x) = row[0]
MATCH (y) WHERE elementId(y) = row[1]
CREATE (x)-[r:$(row[2])]->(y)
SET r = row[3]

//: swapping
MATCH (w:Watch:Webdelta) WHERE w.swapping IS NOT NULL RETURN w.name AS name

//: swap_state
// Of the nodes that wait to be brought in, only the root has `swapping`.
MATCH (w:Webdelta {unique: $unique}) USING INDEX SEEK w:Webdelta(unique)
OPTIONAL MATCH (root:Webdelta {watch: $staged}) WHERE root.swapping IS NOT NULL
RETURN w.swapping AS step, elementId(root) AS root, properties(root) AS own

//: detach
MATCH (watch:Webdelta {unique: $unique})-[r]->(:Webdelta) USING INDEX SEEK watch:Webdelta(unique) DELETE r

//: set_aside
// Whatever is looked up by label or key must stop being found.
UNWIND $rows AS id
MATCH (x) WHERE elementId(x) = id
WITH x, [label IN labels(x) WHERE label <> 'Webdelta'] AS others
SET x.watch = $replaced
REMOVE x:$(others)

//: find_staged
MATCH (x:Webdelta {watch: $watch}) USING INDEX SEEK x:Webdelta(watch) WHERE x.swapping IS NULL
RETURN elementId(x) AS id

//: bring_in
UNWIND $rows AS id
MATCH (x) WHERE elementId(x) = id
SET x.watch = $watch, x.key = x.staged_key
REMOVE x.staged_key

//: take_over
MATCH (w:Webdelta {unique: $unique}) USING INDEX SEEK w:Webdelta(unique)
MATCH (root) WHERE elementId(root) = $root
CALL (w, root) { MATCH (root)-[r]->(x) CREATE (w)-[:$(type(r))]->(x) }
DETACH DELETE root

//: secret_queries
WHERE r.query CONTAINS 'secret:' OR toLower(r.query) CONTAINS 'login'
RETURN DISTINCT r.query AS query

//: with_secrets
MATCH (w:Webdelta {unique: $unique})-[:HAS_REVISION]->(r) USING INDEX SEEK w:Webdelta(unique)
//+ secret_queries

//: all_with_secrets
MATCH (:Watch:Webdelta)-[:HAS_REVISION]->(r)
//+ secret_queries

//: backup_trouble
MATCH (s:Webdelta {unique: 'schema'}) RETURN s.backup_trouble AS trouble, s.backup_remedies AS remedies

//: set_backup_trouble
// Writing first takes the lock, so that of two processes only one finds that it has changed something.
MATCH (s:Webdelta {unique: 'schema'})
SET s.backup_tried_at = datetime()
WITH s, s.backup_trouble AS before
SET s.backup_trouble = $trouble, s.backup_remedies = $remedies
RETURN before

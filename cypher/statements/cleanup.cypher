// The `find` statements give ids, and the others act on them a batch at a time.

//: find_links
MATCH (p:Webdelta {watch: $watch}) USING INDEX SEEK p:Webdelta(watch)
WITH [elementId(p), COUNT { (p)-[l:LINKS_TO]->() WHERE l.since >= $n OR l.until >= $n }] AS row WHERE row[1] > 0
//+ rows.bundled

//: revert_links
UNWIND $rows AS id
MATCH (p) WHERE elementId(p) = id
MATCH (p)-[l:LINKS_TO]->()
WITH collect(CASE WHEN l.since >= $n THEN l END) AS new,
  collect(CASE WHEN l.since < $n AND l.until >= $n THEN l END) AS closed
FOREACH (l IN closed | REMOVE l.until, l.until_date)
FOREACH (l IN new | DELETE l)

//: find_nodes
MATCH (x:Webdelta {watch: $watch}) USING INDEX SEEK x:Webdelta(watch)
WHERE x.since >= $n OR x.until >= $n OR x.first_seen >= $n OR x.snapshot >= $n OR (x:Snapshot AND x.number >= $n)
RETURN elementId(x) AS id

//: revert_nodes
UNWIND $rows AS id
MATCH (x) WHERE elementId(x) = id
REMOVE x.until, x.until_date, x.first_seen
WITH x WHERE NOT x:Page AND coalesce(x.since, $n) >= $n
OPTIONAL MATCH (x)-[:HAS_VALIDATOR]->(v)
DETACH DELETE v, x

//: find_unused
MATCH (x:Webdelta {watch: $watch}) USING INDEX SEEK x:Webdelta(watch)
WHERE (x:Body AND NOT EXISTS { (x)<--() }) OR (x:Page AND x.first_seen IS NULL AND NOT EXISTS { (x)--() })
RETURN elementId(x) AS id

//: find_all
MATCH (x:Webdelta {watch: $watch}) USING INDEX SEEK x:Webdelta(watch) WHERE x.unique IS NULL
RETURN elementId(x) AS id

//: delete_nodes
UNWIND $rows AS id
MATCH (x) WHERE elementId(x) = id
DETACH DELETE x

//: delete_watch
MATCH (w:Webdelta {unique: $unique}) USING INDEX SEEK w:Webdelta(unique) DETACH DELETE w

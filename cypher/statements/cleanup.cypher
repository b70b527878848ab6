// The `find` statements stream ids, and the others act on them a batch at a time.

//: find_links
MATCH (:Page:Webdelta {watch: $watch})-[l:LINKS_TO]->()
WHERE l.since >= $n OR l.until >= $n
RETURN elementId(l) AS id

//: revert_links
UNWIND $rows AS id
MATCH ()-[l]->() WHERE elementId(l) = id
REMOVE l.until
WITH l WHERE l.since >= $n
DELETE l

//: find_nodes
MATCH (x:Webdelta {watch: $watch})
WHERE x.since >= $n OR x.until >= $n OR x.first_seen >= $n OR x.snapshot >= $n OR (x:Snapshot AND x.number >= $n)
RETURN elementId(x) AS id

//: revert_nodes
UNWIND $rows AS id
MATCH (x) WHERE elementId(x) = id
REMOVE x.until, x.first_seen
WITH x WHERE NOT x:Page AND coalesce(x.since, $n) >= $n
OPTIONAL MATCH (x)-[:HAS_VALIDATOR]->(v)
DETACH DELETE v, x

//: find_unused
MATCH (x:Webdelta {watch: $watch})
WHERE (x:Page OR x:Body) AND x.first_seen IS NULL AND NOT EXISTS { (x)--() }
RETURN elementId(x) AS id

//: find_all
MATCH (x:Webdelta {watch: $watch}) WHERE NOT x:Watch
RETURN elementId(x) AS id

//: delete_nodes
UNWIND $rows AS id
MATCH (x) WHERE elementId(x) = id
DETACH DELETE x

//: delete_watch
MATCH (w:Webdelta {unique: $unique}) DETACH DELETE w

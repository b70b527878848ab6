// On 5.26 a label that is matched as a parameter scans every node, and one written into the text has the
// statement planned anew for each snapshot. So these find documents by index, and only test their labels.

//: mark
UNWIND $rows AS key
MATCH (p:Page {key: key})-[:HAS_VERSION]->(d)
USING INDEX SEEK p:Page(key)
WHERE CURRENT(d, $n)
SET d:$($label)

//: follow
// For each of $pairs, give its first label to just the documents that have its second.
// Those that ended by snapshot $oldest have neither.
MATCH (d:Document:Webdelta {watch: $watch}) WHERE d.since > 0 AND (d.until IS NULL OR d.until > $oldest)
WITH d, labels(d) AS has
WITH d, [pair IN $pairs WHERE pair[1] IN has AND NOT pair[0] IN has | pair[0]] AS gained,
  [pair IN $pairs WHERE pair[0] IN has AND NOT pair[1] IN has | pair[0]] AS lost
WHERE gained <> [] OR lost <> []
SET d:$(gained)
REMOVE d:$(lost)

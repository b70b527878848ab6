// On 5.26 a label that is matched as a parameter scans every node, and one written into the text has the
// statement planned anew for each snapshot. So `mark` and `follow` find documents by index. Only `changed` has
// labels in its text, and it is kept small enough to plan for each pair of snapshots.

//: mark
UNWIND $rows AS key
MATCH (p:Page {key: key})-[:HAS_VERSION]->(d)
USING INDEX SEEK p:Page(key)
WHERE CURRENT(d, $n)
SET d:$($label)

//: follow
// For each of $pairs, give its first label to just the documents that have its second.
// Those that ended by snapshot $oldest have neither.
MATCH (d:Document:Webdelta {watch: $watch}) USING INDEX SEEK d:Document(watch, since)
WHERE d.since > 0 AND (d.until IS NULL OR d.until > $oldest)
WITH d, $pairs AS pairs
//+ move

//: move
WITH d, pairs, labels(d) AS has
WITH d, [pair IN pairs WHERE pair[1] IN has AND NOT pair[0] IN has | pair[0]] AS gained,
  [pair IN pairs WHERE pair[0] IN has AND NOT pair[1] IN has | pair[0]] AS lost
WHERE gained <> [] OR lost <> []
SET d:$(gained)
REMOVE d:$(lost)

//: changed
// The labels of two snapshots take the place of OLD_LABEL and NEW_LABEL. A version that has both is unchanged.
MATCH (d:OLD_LABEL|NEW_LABEL {watch: $watch}) WHERE NOT d:OLD_LABEL&NEW_LABEL
WITH d.url AS url, collect(d) AS versions
WHERE size(versions) = 1 OR versions[0].identity <> versions[1].identity
RETURN url, CASE WHEN size(versions) = 2 THEN 'modified' WHEN versions[0]:NEW_LABEL THEN 'added' ELSE 'removed' END AS change

//: standing
MATCH (w:Webdelta {unique: $unique}) USING INDEX SEEK w:Webdelta(unique)
RETURN w.published AS published, w.unnumbered IS NOT NULL AS unnumbered,
  COLLECT { MATCH (s:Snapshot:Webdelta {watch: $watch}) WHERE s.number IN $numbers AND s.pruned RETURN s.number } AS pruned

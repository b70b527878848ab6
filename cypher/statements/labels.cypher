// On 5.26 a label that is matched as a parameter scans every node, and one that is written into the text has the
// statement planned anew for each watch, which takes longer than the snapshot of a small one. So only `changed` has
// labels in its text, and the others find documents by index.

//: mark
// Each row is a label, and the snapshot whose web table it is to mark.
UNWIND $parts AS part
UNWIND part.rows AS row
WITH part.watch AS watch, row[0] AS label, row[1] AS n
CALL (watch, label, n) {
  CALL (watch, n) {
    MATCH (t:Tuple {watch: watch}) USING INDEX SEEK t:Tuple(watch, since) WHERE CURRENT(t, n) AND t:Webdelta
    UNWIND t.pages AS url
    RETURN DISTINCT url, null AS d
    UNION ALL
    MATCH (d:Document {watch: watch}) USING INDEX SEEK d:Document(watch, since) WHERE CURRENT(d, n) AND d:Webdelta
    RETURN d.url AS url, d
  }
  WITH url, count(*) AS found, collect(d)[0] AS d WHERE found = 2
  SET d:$(label)
}

//: move
// For each row, give its first label to just the documents that have its second.
// Those that ended by the snapshot `oldest` have neither.
UNWIND $parts AS part
MATCH (d:Document {watch: part.watch}) USING INDEX SEEK d:Document(watch, since)
WHERE d.since > 0 AND (d.until IS NULL OR d.until > part.oldest) AND d:Webdelta
WITH d, part.rows AS pairs, labels(d) AS has
WITH d, [pair IN pairs WHERE pair[1] IN has AND NOT pair[0] IN has | pair[0]] AS gained,
  [pair IN pairs WHERE pair[0] IN has AND NOT pair[1] IN has | pair[0]] AS lost
WHERE gained <> [] OR lost <> []
SET d:$(gained)
REMOVE d:$(lost)

//: changed
// The labels of two snapshots take the place of OLD_LABEL and NEW_LABEL. A version that has both is unchanged.
MATCH (d:OLD_LABEL|NEW_LABEL {watch: $watch}) WHERE NOT d:OLD_LABEL&NEW_LABEL
WITH d, d:NEW_LABEL AS is_new
//+ changes

//: upcoming
// The same across the labels $old, which marks snapshot $n, and $new.
MATCH (d:Document {watch: $watch}) USING INDEX SEEK d:Document(watch, since)
WHERE d.since > 0 AND (d.until IS NULL OR d.until > $n) AND d:Webdelta
WITH d, labels(d) AS has
WITH d, $old IN has AS is_old, $new IN has AS is_new WHERE is_old <> is_new
//+ changes

//: changes
WITH d.url AS url, collect(d) AS versions, max(is_new) AS is_new
WHERE size(versions) = 1 OR versions[0].identity <> versions[1].identity
RETURN url, CASE WHEN size(versions) = 2 THEN 'modified' WHEN is_new THEN 'added' ELSE 'removed' END AS change

//: newest
MATCH (w:Webdelta {unique: $unique}) USING INDEX SEEK w:Webdelta(unique)
MATCH (s:Snapshot:Webdelta {watch: $watch, number: w.published}) USING INDEX SEEK s:Snapshot(watch, number)
RETURN s.number AS number, s.stamp AS stamp

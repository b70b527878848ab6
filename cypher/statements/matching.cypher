//: candidates
// For each of $parts, the pages that satisfy its `predicates`: stored ones, or those read again and given as `pages`.
UNWIND $parts AS part
CALL (part) {
  CALL (part) {
    MATCH (d:Document {watch: part.watch}) USING INDEX SEEK d:Document(watch, since)
    WHERE CURRENT(d, part.n) AND d:Webdelta
    RETURN d
    UNION ALL
    UNWIND part.pages AS d RETURN d
  }
  WITH d WHERE all(label IN part.predicates WHERE label IN d.holds)
  RETURN collect(d.url) AS urls
}
RETURN collect([part.watch, urls]) AS found

//: links
MATCH (p)-[:HAS_VERSION]->(d:Document:Webdelta {watch: $watch}) USING INDEX SEEK d:Document(watch, since)
WHERE CURRENT(d, $n)
RETURN sum(COUNT { (p)-[:LINKS_TO]->() }) AS links

// One hop of a search from many pages at once. Route i of the frontier ends at $ends[i], set out from
// $origins[i], and has used the critical links in $used[i]. The frontier is sorted, so the least i is
// the lowest route. A head gives each page one link on, with the routes that offer to go there.

//: forward
UNWIND range(0, size($keys) - 1) AS i
MATCH (here:Page {key: $keys[i]})-[l:LINKS_TO]->(there)
USING INDEX SEEK here:Page(key)
//+ usable
//+ choose
ORDER BY i, url
//+ rows.bundled

//: backward
UNWIND range(0, size($keys) - 1) AS i
MATCH (here:Page {key: $keys[i]})<-[l:LINKS_TO]-(there)
USING INDEX SEEK here:Page(key)
//+ usable
//+ choose
ORDER BY url, i
//+ rows.bundled

//: given
UNWIND range(0, size($next) - 1) AS i
UNWIND $next[i] AS url
WITH url, collect(i) AS offers
//+ choose
ORDER BY CASE WHEN $backward THEN url END, i, url
//+ rows.bundled

//: usable
WHERE CURRENT(l, $n) AND ($link IS NULL OR NOT $link IN coalesce(l.fails, []))
WITH there, collect(i) AS offers
WITH there.url AS url, offers

//: choose
// A page, with a set of critical links used, takes routes from at most $keep different origins.
WHERE size(coalesce($reached[url], [])) < $keep
UNWIND offers AS i
WITH url, i, CASE WHEN $critical <> [] THEN ' ' + $ends[i] + '>' + url + ' ' END AS link
WHERE link IS NULL OR NOT $used[i] CONTAINS link
WITH url, CASE WHEN link IN $critical THEN $used[i] + link ELSE $used[i] END AS used,
  $origins[i] AS origin, min(i) AS i
WITH url, used, origin, i, coalesce($reached[url + used], []) AS earlier
WHERE NOT origin IN earlier
WITH url, used, i, $keep - size(earlier) AS room ORDER BY i
WITH url, used, room, collect(i) AS offers
UNWIND offers[..room] AS i
WITH i, url, [i, url, used] AS row

//: pair
// For each route in $askers, the offer from the same page that shares the longest route with it.
// Ties go to the shorter offer, then to the lowest URLs.
CALL () {
  UNWIND range(0, size($askers) - 1) AS i
  UNWIND range(1, size($askers[i])) AS shared
  RETURN $askers[i][..shared] AS prefix, i AS asker, null AS offer
  UNION ALL
  UNWIND range(0, size($offers) - 1) AS i
  WITH i, $offers[i] AS route ORDER BY size(route), route
  WITH collect(i) AS ranked
  UNWIND range(0, size(ranked) - 1) AS rank
  WITH rank, ranked[rank] AS i
  UNWIND range(1, size($offers[i])) AS shared
  RETURN $offers[i][..shared] AS prefix, null AS asker, [rank, i] AS offer
}
WITH prefix, collect(asker) AS askers, min(offer) AS best
WHERE best IS NOT NULL
UNWIND askers AS asker
WITH asker, max([size(prefix), best[1]])[1] AS offer
WITH [asker, offer] AS row
//+ rows.bundled

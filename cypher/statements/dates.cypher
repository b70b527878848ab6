// $days has the date of each snapshot, by its number.

//: pages
MATCH (p:Webdelta {watch: $watch}) USING INDEX SEEK p:Webdelta(watch) WHERE p.first_seen IS NOT NULL
WITH elementId(p) AS row
//+ rows.bundled

//: of_versions
UNWIND $rows AS id
MATCH (p) WHERE elementId(p) = id
MATCH (p)-[:HAS_VERSION]->(d)
SET d.since_date = date($days[d.since]), d.until_date = date($days[d.until])

//: of_links
// A link that starts where another of its pair ends carries on its date. Pruning may have taken that other one.
UNWIND $rows AS id
MATCH (p) WHERE elementId(p) = id
MATCH (p)-[l:LINKS_TO]->(t)
WITH p, t, collect(l) AS links
WITH links, [l IN links WHERE none(k IN links WHERE coalesce(k.until, 0) = l.since)] AS firsts
UNWIND links AS l
WITH l, reduce(first = null, k IN firsts |
  CASE WHEN k.since <= l.since AND coalesce(first.since, 0) < k.since THEN k ELSE first END) AS first
WITH l, date($days[first.since]) AS day, first.first_linked AS known
SET l.since_date = date($days[l.since]), l.until_date = date($days[l.until]),
  l.first_linked = CASE WHEN known < day THEN known ELSE day END

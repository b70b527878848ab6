// The latest delta
MATCH (w:Watch {name: $watch})-[:HAS_SNAPSHOT]->(s)-[:FOUND]->(c:Change) WHERE s.number = w.published
OPTIONAL MATCH (c)-[l:LEADS_TO]->(next)
RETURN c, l, next

// The pages that change most
MATCH (c:Change:Modified {watch: $watch})
RETURN c.url, count(*) AS changes ORDER BY changes DESC, c.url LIMIT 10

// The site a month ago
WITH date() - duration('P1M') AS day
MATCH (d:Document {watch: $watch}) WHERE d.since_date <= day AND (d.until_date IS NULL OR day < d.until_date)
RETURN d.url, d.title

// The most cited pages
MATCH (a:Page {watch: $watch})-[l:LINKS_TO {region: 'main'}]->(p) WHERE l.until IS NULL AND a <> p
RETURN p.url, count(*) AS citations ORDER BY citations DESC, p.url LIMIT 20

// The newest links between pages
MATCH (a:Page {watch: $watch})-[l:LINKS_TO]->(b) WHERE l.until IS NULL
RETURN l.first_linked, a.url, l.label, b.url ORDER BY l.first_linked DESC LIMIT 50

// Links whose label changed
MATCH (a:Page {watch: $watch})-[old:LINKS_TO]->(b)<-[new:LINKS_TO]-(a)
WHERE old.until = new.since AND old.label <> new.label
RETURN new.since_date, b.url, old.label, new.label

// Pages that lost their last link
MATCH (a)-[l:LINKS_TO]->(p:Page {watch: $watch}) WHERE p.first_seen IS NOT NULL AND a <> p
WITH p, max(l.until_date) AS lost_on, count(l) - count(l.until) AS open
WHERE open = 0 AND NOT EXISTS { (p)<-[:STARTS_AT]-() }
RETURN p.url, lost_on ORDER BY lost_on DESC, p.url

// What linked to a removed page at the time
MATCH (c:Removed {watch: $watch})-[:OLD]->()<-[:HAS_VERSION]-(p)
RETURN c.snapshot, c.url, c.reason, COLLECT {
  MATCH (a)-[l:LINKS_TO]->(p) WHERE a <> p AND l.since < c.snapshot AND c.snapshot <= coalesce(l.until, c.snapshot)
  RETURN a.url
} AS linked_from

// Pages that moved
MATCH (c:Change {watch: $watch}) WHERE c.moved_to IS NOT NULL
RETURN c.snapshot, c.url, c.moved_to

// The current web table
MATCH (t:Tuple {watch: $watch}) WHERE t.until IS NULL
RETURN t.variables, t.bindings

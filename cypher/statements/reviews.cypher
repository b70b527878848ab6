//: store
// Each row is the id of a change, its review, and whether that turns it down. Only news has READ marks.
UNWIND $rows AS row
MATCH (c:Change {id: row[0]}) USING INDEX SEEK c:Change(id) WHERE c.watch = $watch
SET c.review = row[1], c.turned_down = CASE WHEN row[2] THEN true END
FOREACH (r IN [(c)<-[r:HAS_NEWS|READ]-() WHERE row[2] | r] | DELETE r)

//: answers
MATCH (w:Webdelta {unique: $unique}) USING INDEX SEEK w:Webdelta(unique)
RETURN coalesce(w.answers, []) AS answers

//: remember
MATCH (w:Webdelta {unique: $unique}) USING INDEX SEEK w:Webdelta(unique)
SET w.answers = [list IN [coalesce(w.answers, []) + $rows] | CASE WHEN size(list) > $most THEN list[-$most..] ELSE list END][0]

//: count
// Writing first takes the lock, so that two workers do not both get the last request of the day.
MATCH (s:Webdelta {unique: 'schema'})
SET s.model_asked_at = datetime()
WITH s
SET s.model_requests = CASE WHEN s.model_day = date() THEN s.model_requests + 1 ELSE 1 END
SET s.model_day = date()
RETURN s.model_requests AS requests

// Writing `touched` takes a Watch's lock before its lease is read. Plain datetime() is the transaction's start, which
// may lie long before it got the lock.

//: holders
UNWIND $uniques AS unique
MATCH (w:Webdelta {unique: unique}) USING INDEX SEEK w:Webdelta(unique)
SET w.touched = datetime()
RETURN collect(w {
  .name, .revision, .writing, .restoring, .drafting, token: w.lease, machine: w.lease_machine, process: w.lease_process,
  held: w.lease_until > datetime.realtime()
}) AS holders

//: acquire
UNWIND $rows AS row
MATCH (w:Webdelta {unique: row[0]}) USING INDEX SEEK w:Webdelta(unique)
SET w += {lease: row[1], lease_machine: $machine, lease_process: $process, lease_batch: 0, lease_stoppable: row[2]},
  w.lease_until = datetime.realtime() + duration({seconds: $seconds})

//: held
// Each row starts with a watch and a token.
UNWIND $rows AS row
MATCH (w:Webdelta {unique: row[0]}) USING INDEX SEEK w:Webdelta(unique)
SET w.touched = datetime()
WITH w, row, w.lease_batch AS done WHERE w.lease = row[1]

//: renew
// A row may go on with the number of this transaction. The answer has that of the last one.
//+ held
SET w.lease_until = datetime.realtime() + duration({seconds: $seconds}), w.lease_batch = coalesce(row[2], done)
RETURN collect([row[0], done, w.revision]) AS held

//: release
//+ held
//+ free

//: free
REMOVE w.lease, w.lease_machine, w.lease_process, w.lease_until, w.lease_batch, w.lease_stoppable

//: holds
// Those of the watches that still have their token.
UNWIND $rows AS row
MATCH (w:Webdelta {unique: row[0]}) USING INDEX SEEK w:Webdelta(unique) WHERE w.lease = row[1]
RETURN collect(row[0]) AS held

//: stop
// Take the lease from a scheduled crawl. Like a writer that has stalled, it can then write nothing more.
//+ watches.watch
SET w.touched = datetime()
WITH w WHERE w.lease_stoppable
//+ free
RETURN w.name AS name

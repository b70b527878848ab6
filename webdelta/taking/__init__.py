"""Taking a snapshot: the query, the crawler and the store, coupled."""

"""Questions to the history: change queries, trends and the web algebra."""

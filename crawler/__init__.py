"""The web as page records: URLs, fetching, robots.txt, HTML, mirrors and archives."""

"""Where a site's past is kept: web archives with an index, and git."""

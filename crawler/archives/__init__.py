"""Mirror folders, archive files, web archives with an index, and git, as sources of pages."""

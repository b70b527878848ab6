"""Mirror folders and web archives as sources of pages."""

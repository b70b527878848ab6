"""What a crawl leaves alone: links that act, other views of a page, and traps."""

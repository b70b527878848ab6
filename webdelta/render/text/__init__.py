"""For a terminal, and Markdown."""

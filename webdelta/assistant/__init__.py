"""`webdelta mcp`: the history, for assistants to read."""

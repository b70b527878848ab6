"""Fill in the past of a watch, from a web archive, git, or dated files."""

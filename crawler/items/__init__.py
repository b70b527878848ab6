"""The lists on a page and their items, found with no selector."""

"""What a page says: its title, text and links, whatever its format."""

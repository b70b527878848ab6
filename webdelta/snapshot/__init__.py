"""Write one snapshot and its changes."""

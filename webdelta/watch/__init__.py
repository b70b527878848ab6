"""What a watch is: its query as a guide, its settings, secrets and schedule."""

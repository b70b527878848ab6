"""Results as text, JSON and markup."""

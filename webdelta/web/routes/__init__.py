"""The routes, by what a person is doing. A form and its JSON twin stand together, and share their work."""

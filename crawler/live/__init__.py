"""The live web as a source of pages."""

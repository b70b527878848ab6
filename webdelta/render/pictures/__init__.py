"""Graphs and charts."""

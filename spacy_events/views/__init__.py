"""Annotations as people read them: tables, a graph, a page and the terminal."""

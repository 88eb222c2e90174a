"""Corpora: the record format, its Doc round trip, and readers of other formats."""

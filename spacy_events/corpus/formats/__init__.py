"""Readers of corpus files, one module for each family of formats."""

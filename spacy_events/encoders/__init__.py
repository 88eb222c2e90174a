"""Encoders: models from Docs to one vector for each token."""

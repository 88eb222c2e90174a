"""Builds with setuptools, the only backend whose plugins `spacy package` finds."""

from setuptools import setup

setup()

"""The presets: `spacy train` configs, each usable as it is."""

"""Finding events, and which of them caused which."""

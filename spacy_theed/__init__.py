"""THEED: event types from sentences, learned without trigger labels."""

"""Say what kinds of event a text reports, and which event caused which."""

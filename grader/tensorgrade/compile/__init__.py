"""Turns a reference and its spec into a key. Trusted, and imports torch."""

"""Runs a student's code. Untrusted: it sees inputs and probes, never a spec or an expected value."""

"""Grades a class into a run folder."""

"""Owns every verdict, deadline and size cap. Never imports torch, never runs a student's code."""

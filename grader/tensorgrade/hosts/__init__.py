"""Thin adapters for the services that grade on their own machines. Each shows the same result."""

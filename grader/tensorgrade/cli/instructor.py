"""Commands that work on a graded class."""

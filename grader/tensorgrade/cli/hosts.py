"""Commands for grading on other services and machines."""

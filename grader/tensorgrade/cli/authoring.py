"""Commands for writing assignments."""

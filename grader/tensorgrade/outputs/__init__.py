"""Views of results: pages, tables, the terminal and other programs' formats."""

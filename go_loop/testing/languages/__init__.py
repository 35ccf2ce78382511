"""Reading tests and their assertions out of source text."""

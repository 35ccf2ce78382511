"""The folder in which a named agent keeps its identity and notes."""

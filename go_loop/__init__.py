"""Keeps a coding agent working until the work is shown to be done."""

__version__ = "0.1.0"

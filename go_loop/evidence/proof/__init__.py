"""Showing that the tests of a story fail without its change."""

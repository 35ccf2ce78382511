"""Keeping the work of the person: copies of it, what was lost, and what must stay private."""

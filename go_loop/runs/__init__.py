"""The life of a run, shared by every driver: start, gather facts, decide, record, end."""

"""The plan during a run: its file, its log, and the commits that count for its stories."""

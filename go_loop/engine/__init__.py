"""The rules of a run. Nothing here does I/O."""

"""The system's schedulers. Each has PROGRAM, `add(script)`, `remove()` and `is_set()`."""

"""Child processes, signals and what else touches the machine."""

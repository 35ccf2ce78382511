"""Starting, resuming, steering and finishing a run."""

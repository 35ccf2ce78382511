"""Reading a whole plan against all of its work, for what no single story shows."""

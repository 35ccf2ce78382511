"""Why the reading of a Markdown plan may be wrong."""

"""A run told for the morning after: in Markdown, as a page, and live."""

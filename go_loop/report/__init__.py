"""The report of a run: in Markdown, as a page, and live."""

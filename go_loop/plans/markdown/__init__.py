"""A plan in Markdown: headings, lists and boxes, whichever tool or person wrote them."""

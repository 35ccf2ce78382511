"""A Markdown plan that a model has divided into stories, because the reader could not tell."""

"""One module per hook event, each with `handle(payload) -> answer`."""

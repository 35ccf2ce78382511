"""What shows that a story is done. Each source is given its change, and `registry` lists them."""

"""Cases opened for a stuck step, and advice on them."""

"""Getting a review: what the reviewer is shown, asking it, and checking its answer."""

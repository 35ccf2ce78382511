"""Cases opened for a stuck step, advice on them, and the webhooks that hear of a run."""

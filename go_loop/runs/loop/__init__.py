"""Going round: handing out a turn, judging it, and dealing with a snag."""

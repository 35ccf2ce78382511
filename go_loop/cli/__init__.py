"""Commands and their output. The logic is in the packages that they call."""

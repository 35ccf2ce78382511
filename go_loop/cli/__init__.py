"""Commands and their output. The logic lives below."""

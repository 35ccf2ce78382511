"""Confining a command with the system's own sandbox. `choice` finds the means that holds here."""

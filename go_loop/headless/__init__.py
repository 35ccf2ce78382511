"""The driver that starts a fresh agent process for each iteration."""

"""The driver for an interactive Claude Code: hook payload in, hook JSON out."""

"""Installing go-loop, examining the installation, cleaning up, and the demo."""

"""Installing go-loop, examining the installation, and showing it off."""

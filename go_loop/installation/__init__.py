"""Installing the plugin, and examining the installation."""

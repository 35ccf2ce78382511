"""The driver that runs one headless iteration per timer tick."""

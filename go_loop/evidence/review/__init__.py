"""Having a fresh reader compare the work with each of its criteria."""

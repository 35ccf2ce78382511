"""Getting the result of each test out of a test runner."""

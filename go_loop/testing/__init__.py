"""IntegrityFinding the project's tests, running them, and seeing whether they were weakened."""

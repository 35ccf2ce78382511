"""Running the project's tests, and seeing whether they are as strong as they were."""

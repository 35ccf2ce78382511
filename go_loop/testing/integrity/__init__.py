"""Seeing whether the tests are as strong as they were at the baseline."""

"""Other checkouts of the person's repository, and the one way to run tests in a scratch copy."""
